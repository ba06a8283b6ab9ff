#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "copse/base/internal/bytes.h"
#include "copse/comm/internal/relay_route.h"
#include "copse/comm/internal/row_transfer.h"
#include "copse/framework/contract/destination.h"

namespace copse::internal {

// In a message, a row is this header and then its entries, array by array.
struct RowHeader {
  std::int64_t id;
  std::int64_t entries;
};

// The size of a row of so many entries in a message.
inline std::size_t RowBytes(const Destination& destination,
                            std::int64_t entries = 1) {
  return sizeof(RowHeader) + entries * destination.entry_bytes;
}

// The rows that a rank holds for others, gathered into one message for each
// next hop. Each outbox has its own lock. Thread-safe.
class Outboxes {
 public:
  using Send = std::function<void(int rank, Bytes rows)>;

  // An outbox is sent when it is this full. With its trailers that is under
  // 128 KB, and all of them together hold up to 32 MB.
  static std::size_t MessageBytes(const RelayRoute& route) {
    return std::min(127 << 10, (32 << 20) / route.slots());
  }

  Outboxes(RelayRoute route, RowShares shares, int rank,
           std::size_t entry_bytes, Send send);

  const RelayRoute& route() const { return route_; }
  int SlotOf(std::int64_t id) const {
    return route_.SlotTowards(rank_, shares_.HolderOf(id));
  }

  // Rows that all go by one slot.
  void Add(int slot, Bytes rows);
  // Rows for any ranks. It passes over those of this rank.
  void Deal(std::span<const std::byte> rows);
  // Sends all that is held.
  void Flush();

 private:
  struct alignas(kCacheLine) Outbox {
    std::mutex mutex;
    Bytes rows;
  };

  // Leaves `outbox` unlocked while it sends.
  void SendFrom(int slot, std::unique_lock<std::mutex>& lock);
  void Append(int slot, std::span<const std::byte> rows,
              std::unique_lock<std::mutex>& lock);

  const RelayRoute route_;
  const RowShares shares_;
  const int rank_;
  const std::size_t entry_bytes_;
  const std::size_t message_bytes_;
  const Send send_;
  std::vector<Outbox> outboxes_;
};

}  // namespace copse::internal
