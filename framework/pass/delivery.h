#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "copse/base/internal/buffer.h"
#include "copse/comm/internal/rpc.h"
#include "copse/framework/pass/delivery_route.h"
#include "copse/framework/result_kind.h"
#include "copse/scheduler/internal/grain.h"

namespace copse::internal {

// The size of a row of so many entries in a message.
std::size_t RowBytes(const Destination& destination, std::int64_t entries = 1);

// Carries results from the rank that ran a grain to the grain's owner, and from
// there to their final rows on the ranks that gave the points.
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
    void FinishGrain();

    // Sends all that is held.
    void Flush();

   private:
    friend class Delivery;

    // Further into a row, the processor fetches ahead by itself.
    static constexpr std::size_t kMostPrefetched = 1024;

    // The rows for one rank. Only the first `filled` of its bytes are in use.
    struct Outbox {
      int rank = -1;
      std::size_t filled = 0;
      Bytes bytes{};
    };

    void SetRemoteOwner(int owner);
    OutputRow ReserveOtherRow(std::int64_t id, std::int64_t entries);
    OutputRow ReserveList(std::int64_t id, std::int64_t entries);
    OutputRow Append(Outbox& outbox, std::int64_t id,
                     std::int64_t entries) const;
    void Send(Outbox& outbox, int procedure);

    Delivery& delivery_;
    const Destination& to_;
    const std::int64_t first_row_;
    // So many rows from the first are written straight to their places.
    std::uint64_t direct_rows_ = 0;
    Outbox stolen_;  // For the grain's owner, if that is another rank.
    Outbox discarded_;
    std::vector<Outbox> by_next_hop_;
    std::size_t held_bytes_ = 0;
    std::int64_t placed_ = 0;
  };

  // It must be made before the session runs.
  Delivery(RpcSession& session, const TreeData& queries,
           const Destination& destination, std::int64_t own_grains);

  // Whether all of this rank's grains have been run, and all its rows filled.
  bool complete() const { return grains_left_ == 0 && rows_left_ == 0; }

  // A relay gathers the rows that pass through it. While a rank waits for its
  // results, it calls `FlushRelay` now and then. Afterwards it calls
  // `StopGathering`, and later rows are forwarded at once.
  void FlushRelay();
  void StopGathering();

  // Throws if a row came with another length than `offsets` has room for.
  void ThrowIfListLengthDiffers() const;

 private:
  void Forward(const Bytes& rows);
  void Write(const Bytes& rows, Writer& writer);

  RpcSession& session_;
  const RowShares shares_;
  const DeliveryRoute route_;
  const int rank_;
  const Destination destination_;
  const std::int64_t first_row_;
  const std::uint64_t rows_;
  const int rows_procedure_;
  const int grain_procedure_;
  std::atomic<std::int64_t> grains_left_;
  std::atomic<std::int64_t> rows_left_;
  std::atomic<std::size_t> bytes_under_way_ = 0;
  std::atomic<bool> list_length_differs_ = false;

  std::mutex relay_mutex_;
  Writer relay_{*this};
  bool gathers_ = true;
  double flushed_at_ = 0;
};

}  // namespace copse::internal
