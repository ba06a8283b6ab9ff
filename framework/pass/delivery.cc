#include "copse/framework/pass/delivery.h"

#include <cstring>
#include <new>
#include <utility>

#include "copse/base/error.h"
#include "copse/comm/collectives.h"

namespace copse::internal {
namespace {

constexpr std::size_t kMostBytesUnderWay = 16 << 20;

// It follows any rows that a thief sends to the grain's owner.
struct GrainDone {
  std::int64_t node;
  double seconds;
};

RowShares SharesOfRows(const TreeData& queries, const Destination& to) {
  return to.in_tree_order ? queries.owners() : queries.givers();
}

}  // namespace

Bytes Delivery::Writer::RowBuffer::Take() {
  bytes.resize(std::exchange(filled, 0));
  return std::exchange(bytes, {});
}

Delivery::Writer::Writer(Delivery& delivery)
    : delivery_(delivery),
      to_(delivery.destination_),
      first_row_(delivery.first_row_),
      direct_rows_(to_.offsets == nullptr ? delivery.rows_ : 0) {}

void Delivery::Writer::StartGrain(const Grain& grain) {
  const std::optional<Outboxes>& outboxes = delivery_.outboxes_;
  returns_to_owner_ = grain.is_stolen() && !outboxes;
  if (returns_to_owner_ && to_.exists())
    Extend(for_owner_.bytes, grain.points * RowBytes(to_));
  if (outboxes && ThreadsFillMessages(outboxes->route(),
                                      delivery_.queries_.context.threads())) {
    by_slot_.resize(outboxes->route().slots());
  }
}

OutputRow Delivery::Writer::ReserveOtherRow(std::int64_t id,
                                            std::int64_t entries) {
  if (returns_to_owner_) return Append(for_owner_, id, entries);
  if (static_cast<std::uint64_t>(id - first_row_) < delivery_.rows_)
    return ReserveList(id, entries);

  const std::size_t row_bytes = RowBytes(to_, entries);
  if (by_slot_.empty()) {
    if (mixed_.filled + row_bytes > kMixedBytes) DealMixed();
    return Append(mixed_, id, entries);
  }
  const Outboxes& outboxes = delivery_.outboxes_.value();
  const int slot = outboxes.SlotOf(id);
  RowBuffer& buffer = by_slot_[slot];
  if (buffer.filled + row_bytes > buffer.bytes.size()) [[unlikely]] {
    const RelayRoute& route = outboxes.route();
    if (buffer.filled > 0) {
      delivery_.Send(route.RankInSlot(delivery_.queries_.context.rank(), slot),
                     delivery_.rows_procedure_, buffer.Take());
    }
    Extend(buffer.bytes, Outboxes::MessageBytes(route));
  }
  return Append(buffer, id, entries);
}

OutputRow Delivery::Writer::ReserveList(std::int64_t id, std::int64_t entries) {
  const std::int64_t* const ends = to_.offsets + (id - first_row_);
  ++placed_;
  if (ends[1] - ends[0] == entries) return OutputRow(to_, nullptr, ends[0]);
  delivery_.list_length_differs_ = true;
  discarded_.filled = 0;
  return Append(discarded_, id, entries);
}

inline OutputRow Delivery::Writer::Append(RowBuffer& buffer, std::int64_t id,
                                          std::int64_t entries) const {
  const std::size_t at = buffer.filled;
  buffer.filled += RowBytes(to_, entries);
  if (buffer.filled > buffer.bytes.size()) [[unlikely]]
    Extend(buffer.bytes, buffer.filled - buffer.bytes.size());
  std::byte* const row = buffer.bytes.data() + at;
  new (row) RowHeader{id, entries};
  return OutputRow(to_, row + sizeof(RowHeader), entries);
}

void Delivery::Writer::FinishGrain(const Grain& grain, double seconds) {
  delivery_.rows_left_ -= std::exchange(placed_, 0);
  if (grain.is_stolen()) {
    Bytes message = for_owner_.Take();
    internal::Append(message, GrainDone{grain.node, seconds});
    delivery_.Send(grain.owner, delivery_.grain_procedure_, std::move(message));
  } else {
    delivery_.queries_.costs->Add(grain.node, seconds);
    --delivery_.grains_left_;
  }
  delivery_.session_->runtime().Wait({"the delivery of results"}, [&] {
    return delivery_.bytes_under_way_ <= kMostBytesUnderWay;
  });
}

void Delivery::Writer::DealMixed() {
  if (mixed_.filled == 0) return;
  delivery_.outboxes_.value().Deal(
      std::span(mixed_.bytes).first(std::exchange(mixed_.filled, 0)));
}

void Delivery::Writer::HandOver() {
  DealMixed();
  for (int slot = 0; slot < std::ssize(by_slot_); ++slot)
    delivery_.outboxes_.value().Add(slot, by_slot_[slot].Take());
}

Delivery::Delivery(const TreeData& queries, const Destination& destination)
    : queries_(queries),
      destination_(destination),
      first_row_(
          SharesOfRows(queries, destination).first(queries.context.rank())),
      rows_(SharesOfRows(queries, destination).count(queries.context.rank())),
      rows_left_(destination.exists() ? static_cast<std::int64_t>(rows_) : 0) {}

Delivery::Delivery(RpcSession& session, const TreeData& queries,
                   const Destination& destination, std::int64_t own_grains)
    : Delivery(queries, destination) {
  session_ = &session;
  grains_left_ = own_grains;
  rows_procedure_ = session.Define([this](int /*caller*/, const Bytes& rows) {
    Receive(rows);
    return Bytes();
  });
  grain_procedure_ = session.Define([this](int /*thief*/, Bytes rows) {
    const auto done = PopTrailer<GrainDone>(rows);
    Receive(rows);
    queries_.costs->Add(static_cast<int>(done.node), done.seconds);
    --grains_left_;
    return Bytes();
  });
  const Membership& ranks = session.membership();
  if (!destination.exists() || destination.in_tree_order || ranks.is_helper())
    return;
  outboxes_.emplace(RelayRoute(ranks.size, queries.layout.most_direct_ranks),
                    queries.givers(), ranks.rank, destination.entry_bytes,
                    [this](int rank, Bytes rows) {
                      Send(rank, rows_procedure_, std::move(rows));
                    });
}

void Delivery::Complete(const std::function<bool()>& gives_up) {
  const auto await = [&](const std::atomic<std::int64_t>& left) {
    session_->runtime().Wait({"the wait for results"},
                             [&] { return gives_up() || left == 0; });
  };
  if (outboxes_) outboxes_->Flush();
  await(grains_left_);
  if (!outboxes_) return;
  outboxes_->Flush();  // What helpers have sent since.
  if (outboxes_->route().has_relays()) {
    // A relay sends its last rows on once all ranks' have reached it.
    session_->Settle();
    Barrier(queries_.context, [&] { gives_up(); });
    outboxes_->Flush();
  }
  await(rows_left_);
}

void Delivery::ThrowIfListLengthDiffers() const {
  if (list_length_differs_) {
    throw Error(
        "a query emitted another number of records than was counted for it");
  }
}

void Delivery::Send(int rank, int procedure, Bytes rows) {
  const std::size_t size = rows.size();
  bytes_under_way_ += size;
  session_->Call(rank, procedure, std::move(rows),
                 [this, size](const std::optional<Bytes>& /*reply*/) {
                   bytes_under_way_ -= size;
                 });
}

// Puts this rank's rows in their places, and passes the others on.
void Delivery::Receive(const Bytes& rows) {
  constexpr int kRowsAhead = 8;
  const Destination& to = destination_;
  // Only rows of one length can be looked ahead at.
  const std::ptrdiff_t ahead = static_cast<std::ptrdiff_t>(
      to.offsets == nullptr ? kRowsAhead * RowBytes(to) : rows.size());
  const auto header_at = [](const std::byte* row) {
    return *reinterpret_cast<const RowHeader*>(row);
  };
  const std::byte* const end = rows.data() + rows.size();
  Writer writer(*this);
  bool has_others = false;
  for (const std::byte* row = rows.data(); row < end;) {
    if (ahead < end - row) writer.Prefetch(header_at(row + ahead).id);
    const auto [id, entries] = header_at(row);
    if (static_cast<std::uint64_t>(id - first_row_) >= rows_) {
      has_others = true;
      row += RowBytes(to, entries);
      continue;
    }
    const OutputRow place = writer.ReserveRow(id, entries);
    row += sizeof(RowHeader);
    for (int array = 0; array < to.array_count && entries > 0; ++array) {
      const std::size_t bytes = entries * to.arrays[array].entry_bytes;
      // A memcpy of unknown length costs more than a single word does.
      if (bytes == kWordBytes) {
        std::memcpy(place.values<double>(array), row, kWordBytes);
      } else {
        std::memcpy(place.values<double>(array), row, bytes);
      }
      row += bytes;
    }
  }
  rows_left_ -= writer.placed_;
  if (has_others) outboxes_.value().Deal(rows);
}

}  // namespace copse::internal
