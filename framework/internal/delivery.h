#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "copse/comm/internal/rpc.h"
#include "copse/framework/internal/delivery_route.h"
#include "copse/scheduler/internal/grain.h"

namespace copse::internal {

// Where the results for this rank's rows belong. A row is a number
// of entries, and an entry is an id, if the results have ids, and some words.
struct Destination {
  // Rows are numbered by position, on the ranks that own them, and not by id.
  bool in_tree_order = false;
  bool exists = false;  // Not for a rule with no result for each query.
  bool has_ids = false;
  std::int64_t words_per_entry = 0;
  std::int64_t entries_per_row = 0;
  const std::int64_t* offsets = nullptr;  // Instead, for rows of any length.
  std::int64_t* ids = nullptr;
  std::byte* words = nullptr;
};

// In a message.
std::size_t RowBytes(const Destination& destination, std::int64_t entries);

// Room for one query's entries.
struct RowSlots {
  std::int64_t* ids;
  std::byte* words;
};

// Carries results from the rank that ran a grain to the grain's owner, and from
// there to their final rows on the ranks that gave the points.
class Delivery {
 public:
  // One thread's outgoing rows.
  class Writer {
   public:
    explicit Writer(Delivery& delivery);

    void StartGrain(const Grain& grain);
    // The slots are to be filled before the next call.
    RowSlots Open(std::int64_t id, std::int64_t entries) {
      const auto row = static_cast<std::uint64_t>(id - direct_.first);
      if (row >= direct_.rows) return OpenOther(id, entries);
      ++placed_;
      return direct_.SlotsOf(row);
    }
    // Hints at an `Open` to come.
    void Prefetch(std::int64_t id) const {
      const auto row = static_cast<std::uint64_t>(id - direct_.first);
      if (direct_.rows == 0) return;
      // With no branch: which rows are this rank's is hard to foresee.
      const auto [ids, words] = direct_.SlotsOf(row < direct_.rows ? row : 0);
      asm volatile("");  // Or g++ drops the call, as one without effect.
      __builtin_prefetch(words, 1);
      __builtin_prefetch(words + direct_.word_bytes - 1, 1);
      if (direct_.ids_per_row == 0) return;
      __builtin_prefetch(ids, 1);
      __builtin_prefetch(ids + direct_.ids_per_row - 1, 1);
    }
    // Waits while too many bytes are on their way.
    void FinishGrain();

    // Sends all that is held.
    void Flush();

   private:
    friend class Delivery;

    // The rows of one length that are written straight to their places.
    struct DirectRows {
      RowSlots SlotsOf(std::uint64_t row) const {
        return {start.ids + row * ids_per_row, start.words + row * word_bytes};
      }

      std::int64_t first = 0;
      std::uint64_t rows = 0;
      RowSlots start{};
      std::size_t ids_per_row = 0;
      std::size_t word_bytes = 0;
    };

    // Rows for one rank. Its bytes are longer than what is filled.
    struct Outbox {
      int rank = -1;
      std::size_t filled = 0;
      Bytes bytes{};
    };

    void SetOwnerElsewhere(int owner);
    RowSlots OpenOther(std::int64_t id, std::int64_t entries);
    RowSlots OpenList(std::int64_t id, std::int64_t entries);
    RowSlots Append(Outbox& outbox, std::int64_t id,
                    std::int64_t entries) const;
    void Send(Outbox& outbox, int procedure);

    Delivery& delivery_;
    DirectRows direct_;
    Outbox stolen_;  // For the grain's owner, if that is another rank.
    Outbox discarded_;
    std::vector<Outbox> by_next_hop_;
    std::size_t held_bytes_ = 0;
    std::int64_t placed_ = 0;
  };

  // Before the session opens.
  Delivery(RpcSession& session, const TreeData& queries,
           const Destination& destination, std::int64_t own_grains);

  // Whether all of this rank's grains have been run, and all its rows filled.
  bool complete() const { return grains_left_ == 0 && rows_left_ == 0; }

  // A relay gathers the rows that pass through it. A rank that has no more
  // grains calls the first now and then, and the second when it stops doing so.
  void FlushRelay();
  void StopGathering();

  // Throws if a row came with another length than `offsets` has room for.
  void ThrowIfMisfit() const;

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
  std::atomic<bool> misfit_ = false;

  std::mutex relay_mutex_;
  Writer relay_{*this};
  bool gathers_ = true;
  double flushed_at_ = 0;
};

}  // namespace copse::internal
