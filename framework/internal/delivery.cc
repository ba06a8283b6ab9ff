#include "copse/framework/internal/delivery.h"

#include <cstring>
#include <utility>

#include "copse/comm/error.h"

namespace copse::internal {
namespace {

constexpr std::size_t kMessageBytes = DeliveryRoute::kMessageBytes;
constexpr double kSecondsBetweenFlushes = 1e-3;
constexpr std::size_t kMostBytesUnderWay = 16 << 20;

// In a message, a row is this, its ids and its words.
struct RowHeader {
  std::int64_t id;
  std::int64_t entries;
};

std::size_t IdBytes(const Destination& destination, std::int64_t entries) {
  return destination.has_ids ? entries * kWordBytes : 0;
}

std::size_t WordBytes(const Destination& destination, std::int64_t entries) {
  return entries * destination.words_per_entry * kWordBytes;
}

RowSlots AppendRow(Bytes& bytes, const Destination& destination,
                   RowHeader header) {
  std::byte* row = Extend(bytes, RowBytes(destination, header.entries));
  std::memcpy(row, &header, sizeof(header));
  row += sizeof(header);
  return {reinterpret_cast<std::int64_t*>(row),
          row + IdBytes(destination, header.entries)};
}

}  // namespace

std::size_t RowBytes(const Destination& destination, std::int64_t entries) {
  return sizeof(RowHeader) + IdBytes(destination, entries) +
         WordBytes(destination, entries);
}

void Delivery::Writer::StartGrain(const Grain& grain) {
  owner_elsewhere_ = grain.page.empty() ? -1 : grain.owner;
  const Destination& destination = delivery_.destination_;
  if (owner_elsewhere_ >= 0 && destination.exists) {
    stolen_.reserve(grain.points *
                        RowBytes(destination, destination.entries_per_row) +
                    kTrailerRoom);
  }
}

RowSlots Delivery::Writer::Open(std::int64_t id, std::int64_t entries) {
  const Destination& to = delivery_.destination_;
  if (owner_elsewhere_ >= 0) return AppendRow(stolen_, to, {id, entries});

  const std::int64_t row = id - delivery_.first_row_;
  if (static_cast<std::uint64_t>(row) < delivery_.rows_) {
    ++placed_;
    std::int64_t start = row * entries;
    if (to.offsets != nullptr) {
      start = to.offsets[row];
      if (to.offsets[row + 1] - start != entries) {
        delivery_.misfit_ = true;
        discarded_.clear();
        return AppendRow(discarded_, to, {id, entries});
      }
    }
    return {to.has_ids ? to.ids + start : nullptr,
            to.words + WordBytes(to, start)};
  }

  if (held_bytes_ > DeliveryRoute::kMostHeldBytes) Flush();
  const int next =
      delivery_.route_.NextHop(delivery_.rank_, delivery_.shares_.HolderOf(id));
  Bytes& rows = by_next_hop_[next];
  const std::size_t row_bytes = RowBytes(to, entries);
  if (!rows.empty() && rows.size() + row_bytes > kMessageBytes) {
    held_bytes_ -= rows.size();
    Send(next, delivery_.rows_procedure_, std::exchange(rows, {}));
    rows.reserve(kMessageBytes + kTrailerRoom);
  }
  held_bytes_ += row_bytes;
  return AppendRow(rows, to, {id, entries});
}

void Delivery::Writer::Prefetch(std::int64_t id) const {
  const Destination& to = delivery_.destination_;
  std::int64_t row = id - delivery_.first_row_;
  if (to.offsets != nullptr || delivery_.rows_ == 0) return;
  // With no branch: which rows are this rank's is hard to foresee.
  row = static_cast<std::uint64_t>(row) < delivery_.rows_ ? row : 0;
  const auto both_ends = [&](const void* rows, std::size_t row_bytes) {
    const char* start = static_cast<const char*>(rows) + row * row_bytes;
    __builtin_prefetch(start, 1);
    __builtin_prefetch(start + row_bytes - 1, 1);
  };
  both_ends(to.words, WordBytes(to, to.entries_per_row));
  if (to.has_ids) both_ends(to.ids, IdBytes(to, to.entries_per_row));
}

void Delivery::Writer::FinishGrain() {
  if (owner_elsewhere_ >= 0) {
    Send(owner_elsewhere_, delivery_.grain_procedure_,
         std::exchange(stolen_, {}));
  } else {
    delivery_.rows_left_ -= std::exchange(placed_, 0);
    --delivery_.grains_left_;
  }
  delivery_.session_.runtime().Wait({"the delivery of results"}, [&] {
    return delivery_.bytes_under_way_ <= kMostBytesUnderWay;
  });
}

void Delivery::Writer::Flush() {
  for (auto& [next, rows] : std::exchange(by_next_hop_, {})) {
    Send(next, delivery_.rows_procedure_, std::move(rows));
  }
  held_bytes_ = 0;
}

void Delivery::Writer::Send(int rank, int procedure, Bytes rows) {
  const std::size_t size = rows.size();
  delivery_.bytes_under_way_ += size;
  delivery_.session_.Call(
      rank, procedure, std::move(rows),
      [&under_way = delivery_.bytes_under_way_,
       size](const std::optional<Bytes>& /*reply*/) { under_way -= size; });
}

Delivery::Delivery(RpcSession& session, const TreeData& queries,
                   const Destination& destination, std::int64_t own_grains)
    : session_(session),
      shares_(destination.in_tree_order ? queries.owners() : queries.givers()),
      route_(queries.context.size(), queries.layout.most_direct_ranks),
      rank_(queries.context.rank()),
      destination_(destination),
      first_row_(shares_.first(queries.context.rank())),
      rows_(shares_.count(queries.context.rank())),
      rows_procedure_(session.Define([this](int /*caller*/, const Bytes& rows) {
        Forward(rows);
        return Bytes();
      })),
      grain_procedure_(session.Define([this](int /*thief*/, const Bytes& rows) {
        Forward(rows);
        --grains_left_;
        return Bytes();
      })),
      grains_left_(own_grains),
      rows_left_(destination.exists ? static_cast<std::int64_t>(rows_) : 0) {}

void Delivery::ThrowIfMisfit() const {
  if (misfit_) {
    throw Error(
        "a query emitted another number of records than was counted for it");
  }
}

void Delivery::FlushRelay() {
  const std::lock_guard lock(relay_mutex_);
  if (!route_.has_relays() || Now() - flushed_at_ < kSecondsBetweenFlushes)
    return;
  relay_.Flush();
  flushed_at_ = Now();
}

void Delivery::StopGathering() {
  const std::lock_guard lock(relay_mutex_);
  gathers_ = false;
  relay_.Flush();
}

void Delivery::Forward(const Bytes& rows) {
  if (route_.has_relays()) {
    const std::lock_guard lock(relay_mutex_);
    if (gathers_) return Write(rows, relay_);
  }
  Writer writer(*this);
  Write(rows, writer);
  writer.Flush();
}

void Delivery::Write(const Bytes& rows, Writer& writer) {
  constexpr int kRowsAhead = 8;
  const std::size_t ahead =
      kRowsAhead * RowBytes(destination_, destination_.entries_per_row);
  for (std::size_t at = 0; at < rows.size();) {
    const auto header_at = [&](std::size_t offset) {
      return Reader(std::span(rows).subspan(offset)).Read<RowHeader>();
    };
    if (destination_.offsets == nullptr && at + ahead < rows.size()) {
      writer.Prefetch(header_at(at + ahead).id);
    }
    const auto [id, entries] = header_at(at);
    const RowSlots slots = writer.Open(id, entries);
    const std::byte* ids = rows.data() + at + sizeof(RowHeader);
    const std::size_t id_bytes = IdBytes(destination_, entries);
    if (id_bytes > 0) std::memcpy(slots.ids, ids, id_bytes);
    if (const std::size_t bytes = WordBytes(destination_, entries); bytes > 0) {
      std::memcpy(slots.words, ids + id_bytes, bytes);
    }
    at += RowBytes(destination_, entries);
  }
  rows_left_ -= std::exchange(writer.placed_, 0);
}

}  // namespace copse::internal
