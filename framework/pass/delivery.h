#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "copse/base/internal/buffer.h"
#include "copse/comm/internal/rpc.h"
#include "copse/framework/pass/outboxes.h"
#include "copse/framework/result_kind.h"
#include "copse/scheduler/internal/grain.h"

namespace copse::internal {

// Carries results from the rank that ran a grain to their final rows, and tells
// the grain's owner that it is done.
//
// A thread writes rows for other ranks straight into full-size messages of its
// own, if there is room for one to each next hop. If not, it writes them all in
// one buffer, which it then deals out to the rank's `Outboxes`. Either way,
// what it has left at the end goes there, so no rank sends more short messages
// than it has peers.
class Delivery {
 public:
  // One thread's outgoing rows.
  class Writer {
   public:
    explicit Writer(Delivery& delivery);

    void StartGrain(const Grain& grain);
    // Gives room for the row of this number, to be filled before the next call.
    OutputRow ReserveRow(std::int64_t number, std::int64_t entries) {
      const auto row = static_cast<std::uint64_t>(number - first_row_);
      if (row >= direct_rows_) return ReserveOtherRow(number, entries);
      ++placed_;
      return {to_, nullptr, row};
    }
    // Hints at a `ReserveRow` to come.
    void Prefetch(std::int64_t number) const {
      const auto row = static_cast<std::uint64_t>(number - first_row_);
      if (direct_rows_ == 0) return;
      // It does not branch on whose row this is, which is hard to foresee.
      const std::uint64_t near = row < direct_rows_ ? row : 0;
      asm volatile("");  // Or g++ drops the call, as one without effect.
      for (int i = 0; i < to_.array_count; ++i) {
        const Destination::Array& array = to_.arrays[i];
        const std::byte* const first = array.data + near * array.entry_bytes;
        const std::size_t bytes = std::min(array.entry_bytes, kMostPrefetched);
        for (std::size_t at = 0; at < bytes; at += kCacheLine)
          __builtin_prefetch(first + at, 1);
        __builtin_prefetch(first + array.entry_bytes - 1, 1);
      }
    }
    // Waits while too many bytes are on their way.
    void FinishGrain(const Grain& grain, double seconds);

    // Passes all that it holds to the rank's outboxes.
    void HandOver();

   private:
    friend class Delivery;

    // Further into a row, the processor fetches ahead by itself.
    static constexpr std::size_t kMostPrefetched = 1024;

    // Only the first `filled` of its bytes are in use.
    struct RowBuffer {
      Bytes Take();

      std::size_t filled = 0;
      Bytes bytes{};
    };

    OutputRow ReserveOtherRow(std::int64_t id, std::int64_t entries);
    OutputRow ReserveList(std::int64_t id, std::int64_t entries);
    OutputRow Append(RowBuffer& buffer, std::int64_t id,
                     std::int64_t entries) const;
    void DealMixed();

    Delivery& delivery_;
    const Destination& to_;
    const std::int64_t first_row_;
    // So many rows from the first are written straight to their places.
    std::uint64_t direct_rows_ = 0;
    bool returns_to_owner_ = false;
    RowBuffer for_owner_;
    RowBuffer discarded_;
    RowBuffer mixed_;
    std::vector<RowBuffer> by_slot_;
    std::int64_t placed_ = 0;
  };

  // Of a thread's buffer for rows of all ranks. It stays in the processor's
  // cache.
  static constexpr std::size_t kMixedBytes = 500 << 10;

  // Whether each thread has a message of its own to each next hop.
  static bool ThreadsFillMessages(const RelayRoute& route, int threads) {
    return std::int64_t{route.slots()} * threads <= kMostDirectRanks;
  }

  // It must be made before the session runs.
  Delivery(RpcSession& session, const TreeData& queries,
           const Destination& destination, std::int64_t own_grains);

  // For a rank that is alone. Its writers need only reserve rows.
  Delivery(const TreeData& queries, const Destination& destination);

  // Collective, once this rank's writers have handed over. Returns when its
  // grains have all been run and its rows filled, or else once `gives_up` does.
  void Complete(const std::function<bool()>& gives_up);

  // Throws if a row came with another length than `offsets` has room for.
  void ThrowIfListLengthDiffers() const;

 private:
  void Send(int rank, int procedure, Bytes rows);
  void Receive(const Bytes& rows);

  RpcSession* session_ = nullptr;
  const TreeData& queries_;
  const Destination destination_;
  const std::int64_t first_row_;
  const std::uint64_t rows_;
  int rows_procedure_ = 0;
  int grain_procedure_ = 0;
  // There are none where a stolen grain's rows all go to its owner: in tree
  // order, and on a helper, which does not know who gave the points.
  std::optional<Outboxes> outboxes_;
  std::atomic<std::int64_t> grains_left_ = 0;
  std::atomic<std::int64_t> rows_left_;
  std::atomic<std::size_t> bytes_under_way_ = 0;
  std::atomic<bool> list_length_differs_ = false;
};

}  // namespace copse::internal
