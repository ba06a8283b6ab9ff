#include "copse/framework/pass/delivery.h"

#include <cstring>
#include <new>
#include <utility>

#include "copse/base/error.h"

namespace copse::internal {
namespace {

constexpr std::size_t kMessageBytes = DeliveryRoute::kMessageBytes;
constexpr double kSecondsBetweenFlushes = 1e-3;
constexpr std::size_t kMostBytesUnderWay = 16 << 20;

// In a message, a row is this header and then its entries, array by array.
struct RowHeader {
  std::int64_t id;
  std::int64_t entries;
};

}  // namespace

std::size_t RowBytes(const Destination& destination, std::int64_t entries) {
  return sizeof(RowHeader) + entries * destination.entry_bytes;
}

Delivery::Writer::Writer(Delivery& delivery)
    : delivery_(delivery),
      to_(delivery.destination_),
      first_row_(delivery.first_row_) {
  SetRemoteOwner(-1);
}

void Delivery::Writer::SetRemoteOwner(int owner) {
  stolen_.rank = owner;
  const bool has_one_length = to_.offsets == nullptr;
  direct_rows_ = owner < 0 && has_one_length ? delivery_.rows_ : 0;
}

void Delivery::Writer::StartGrain(const Grain& grain) {
  SetRemoteOwner(grain.is_stolen() ? grain.owner : -1);
  if (stolen_.rank >= 0 && to_.exists())
    Extend(stolen_.bytes, grain.points * RowBytes(to_));
}

OutputRow Delivery::Writer::ReserveOtherRow(std::int64_t id,
                                            std::int64_t entries) {
  if (stolen_.rank >= 0) return Append(stolen_, id, entries);
  if (static_cast<std::uint64_t>(id - first_row_) < delivery_.rows_)
    return ReserveList(id, entries);

  if (held_bytes_ > DeliveryRoute::kMostHeldBytes) Flush();
  const DeliveryRoute& route = delivery_.route_;
  if (by_next_hop_.empty()) by_next_hop_.resize(route.slots());
  const int next =
      route.NextHop(delivery_.rank_, delivery_.shares_.HolderOf(id));
  Outbox& outbox = by_next_hop_[route.SlotOf(delivery_.rank_, next)];
  outbox.rank = next;
  const std::size_t row_bytes = RowBytes(to_, entries);
  if (outbox.filled > 0 && outbox.filled + row_bytes > kMessageBytes) {
    held_bytes_ -= outbox.filled;
    Send(outbox, delivery_.rows_procedure_);
    Extend(outbox.bytes, kMessageBytes);
  }
  held_bytes_ += row_bytes;
  return Append(outbox, id, entries);
}

OutputRow Delivery::Writer::ReserveList(std::int64_t id, std::int64_t entries) {
  const std::int64_t* const ends = to_.offsets + (id - first_row_);
  ++placed_;
  if (ends[1] - ends[0] == entries) return OutputRow(to_, nullptr, ends[0]);
  delivery_.list_length_differs_ = true;
  discarded_.filled = 0;
  return Append(discarded_, id, entries);
}

inline OutputRow Delivery::Writer::Append(Outbox& outbox, std::int64_t id,
                                          std::int64_t entries) const {
  const std::size_t at = outbox.filled;
  outbox.filled += RowBytes(to_, entries);
  if (outbox.filled > outbox.bytes.size()) [[unlikely]]
    Extend(outbox.bytes, outbox.filled - outbox.bytes.size());
  std::byte* const row = outbox.bytes.data() + at;
  new (row) RowHeader{id, entries};
  return OutputRow(to_, row + sizeof(RowHeader), entries);
}

void Delivery::Writer::FinishGrain() {
  if (stolen_.rank >= 0) {
    Send(stolen_, delivery_.grain_procedure_);
  } else {
    delivery_.rows_left_ -= std::exchange(placed_, 0);
    --delivery_.grains_left_;
  }
  delivery_.session_.runtime().Wait({"the delivery of results"}, [&] {
    return delivery_.bytes_under_way_ <= kMostBytesUnderWay;
  });
}

void Delivery::Writer::Flush() {
  for (Outbox& outbox : by_next_hop_) {
    if (outbox.filled > 0) Send(outbox, delivery_.rows_procedure_);
  }
  held_bytes_ = 0;
}

void Delivery::Writer::Send(Outbox& outbox, int procedure) {
  const std::size_t size = std::exchange(outbox.filled, 0);
  outbox.bytes.resize(size);
  delivery_.bytes_under_way_ += size;
  delivery_.session_.Call(
      outbox.rank, procedure, std::exchange(outbox.bytes, {}),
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
      rows_left_(destination.exists() ? static_cast<std::int64_t>(rows_) : 0) {}

void Delivery::ThrowIfListLengthDiffers() const {
  if (list_length_differs_) {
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
  const Destination& to = destination_;
  // Only rows of one length can be looked ahead at.
  const std::ptrdiff_t ahead = static_cast<std::ptrdiff_t>(
      to.offsets == nullptr ? kRowsAhead * RowBytes(to) : rows.size());
  const auto header_at = [](const std::byte* row) {
    return *reinterpret_cast<const RowHeader*>(row);
  };
  const std::byte* const end = rows.data() + rows.size();
  for (const std::byte* row = rows.data(); row < end;) {
    if (ahead < end - row) writer.Prefetch(header_at(row + ahead).id);
    const auto [id, entries] = header_at(row);
    const OutputRow place = writer.ReserveRow(id, entries);
    row += sizeof(RowHeader);
    for (int array = 0; array < to.array_count && entries > 0; ++array) {
      const std::size_t bytes = entries * to.arrays[array].entry_bytes;
      std::memcpy(place.values<double>(array), row, bytes);
      row += bytes;
    }
  }
  rows_left_ -= std::exchange(writer.placed_, 0);
}

}  // namespace copse::internal
