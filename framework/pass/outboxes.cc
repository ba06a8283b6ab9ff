#include "copse/framework/pass/outboxes.h"

#include <numeric>
#include <utility>

namespace copse::internal {

Outboxes::Outboxes(RelayRoute route, RowShares shares, int rank,
                   std::size_t entry_bytes, Send send)
    : route_(route),
      shares_(shares),
      rank_(rank),
      entry_bytes_(entry_bytes),
      message_bytes_(MessageBytes(route)),
      send_(std::move(send)),
      outboxes_(route.slots()) {}

void Outboxes::Add(int slot, Bytes rows) {
  if (rows.empty()) return;
  std::unique_lock lock(outboxes_[slot].mutex);
  if (outboxes_[slot].rows.empty()) {
    outboxes_[slot].rows = std::move(rows);
  } else {
    Append(slot, rows, lock);
  }
}

// The rows are sorted by slot first, so that each outbox is locked once.
void Outboxes::Deal(std::span<const std::byte> rows) {
  constexpr std::size_t kBytesAhead = 8 * kCacheLine;
  struct Row {
    std::span<const std::byte> bytes;
    int slot;
  };
  const std::int64_t first_own = shares_.first(rank_);
  const std::uint64_t own = shares_.count(rank_);
  std::vector<Row> found;
  std::vector<std::uint32_t> ends(outboxes_.size() + 1);
  while (!rows.empty()) {
    const auto [id, entries] = *reinterpret_cast<const RowHeader*>(rows.data());
    const std::size_t bytes = sizeof(RowHeader) + entries * entry_bytes_;
    if (static_cast<std::uint64_t>(id - first_own) >= own) {
      found.push_back({rows.first(bytes), SlotOf(id)});
      ++ends[found.back().slot + 1];
    }
    rows = rows.subspan(bytes);
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  Buffer<Row> sorted(found.size());
  for (const Row& row : found) sorted[ends[row.slot]++] = row;

  for (std::size_t at = 0; at < sorted.size();) {
    const int slot = sorted[at].slot;
    std::unique_lock lock(outboxes_[slot].mutex);
    for (; at < ends[slot]; ++at) Append(slot, sorted[at].bytes, lock);
    // To let go of a lock waits for the writes under it. The next ones then
    // find their place in the processor's cache.
    const Bytes& held = outboxes_[slot].rows;
    for (std::size_t ahead = 0; ahead < kBytesAhead; ahead += kCacheLine)
      __builtin_prefetch(held.data() + held.size() + ahead, 1, 2);
  }
}

void Outboxes::Flush() {
  for (int slot = 0; slot < std::ssize(outboxes_); ++slot) {
    std::unique_lock lock(outboxes_[slot].mutex);
    if (!outboxes_[slot].rows.empty()) SendFrom(slot, lock);
  }
}

void Outboxes::SendFrom(int slot, std::unique_lock<std::mutex>& lock) {
  Bytes rows = std::exchange(outboxes_[slot].rows, {});
  lock.unlock();
  send_(route_.RankInSlot(rank_, slot), std::move(rows));
  lock.lock();
}

void Outboxes::Append(int slot, std::span<const std::byte> rows,
                      std::unique_lock<std::mutex>& lock) {
  Bytes& held = outboxes_[slot].rows;
  if (!held.empty() && held.size() + rows.size() > message_bytes_)
    SendFrom(slot, lock);
  if (held.empty()) held.reserve(message_bytes_ + kTrailerRoom);
  AppendArray(held, rows.data(), rows.size());
}

}  // namespace copse::internal
