#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "copse/comm/internal/buffer.h"

namespace copse::internal {

// One rank's union-find over positions, for many threads at once.
//
// Each position has a slot: its own stretch first, and then others' as they are
// met. A root is the lowest slot of its set. A position also knows how long a
// run from it is joined, so that a node is linked, or found linked, at once.
class Forest {
 public:
  using Slot = std::uint32_t;

  // One thread's way to the forest. It remembers where others' positions lie.
  class Hand {
   public:
    explicit Hand(Forest& forest) : forest_(forest) {}

    Slot SlotOf(std::int64_t position) {
      const auto own = static_cast<std::uint64_t>(position - forest_.first_);
      return own < forest_.owned_ ? static_cast<Slot>(own) : FarSlot(position);
    }
    Slot RootOf(std::int64_t position) {
      return forest_.Find(SlotOf(position));
    }
    // Returns the root of both.
    Slot Unite(Slot a, Slot b) { return forest_.Unite(a, b); }

    void JoinRun(std::int64_t first, std::int64_t size);
    bool IsOneSet(std::int64_t first, std::int64_t size);

   private:
    struct Known {
      std::int64_t bundle = -1;
      Slot slot = 0;
    };

    Slot FarSlot(std::int64_t position);

    Forest& forest_;
    std::array<Known, 64> known_{};
  };

  // This rank owns `owned` positions from `first`, of `total`.
  Forest(std::int64_t first, std::int64_t owned, std::int64_t total);

  Slot Find(Slot slot) {
    for (Slot parent = ParentOf(slot); parent != slot;) {
      const Slot above = ParentOf(parent);
      if (above == parent) return parent;
      // Only ever to another ancestor, so a race loses no link.
      std::atomic_ref(At(slot).parent).store(above, std::memory_order_relaxed);
      slot = above;
      parent = ParentOf(slot);
    }
    return slot;
  }

  Slot Unite(Slot a, Slot b) {
    while (true) {
      a = Find(a);
      b = Find(b);
      if (a == b) return a;
      if (a < b) std::swap(a, b);
      if (std::atomic_ref(At(a).parent).compare_exchange_weak(a, b)) return b;
    }
  }

  // The rest is for one thread, while no Hand is in use.

  Slot ParentOf(Slot slot) {
    return std::atomic_ref(At(slot).parent).load(std::memory_order_relaxed);
  }

  // Pairs of positions, end to end, that tie others' positions to their roots.
  std::vector<std::int64_t> FarLinks();

  // The first position and the end of each run that is not all this rank's and
  // was joined since the last call. Only its first position is in the forest.
  std::map<std::int64_t, std::int64_t> TakeFarRuns();

 private:
  struct Entry {
    Slot parent;
    std::uint32_t run;
  };

  // Others' positions get slots by the bundle, in blocks that never move.
  static constexpr int kBundle = 64;
  static constexpr int kBlock = 1 << 14;

  Entry& At(Slot slot) {
    if (slot < owned_) return own_[slot];
    return (*blocks_[(slot - owned_) / kBlock])[(slot - owned_) % kBlock];
  }
  std::int64_t RunAt(Slot slot) {
    return std::atomic_ref(At(slot).run).load(std::memory_order_relaxed);
  }
  void SetRun(Slot slot, std::int64_t run);
  Slot SlotOfBundle(std::int64_t bundle);
  std::int64_t PositionOf(Slot slot) const;

  std::int64_t first_;
  std::uint64_t owned_;
  Buffer<Entry> own_;
  std::vector<std::unique_ptr<std::array<Entry, kBlock>>> blocks_;

  std::mutex mutex_;  // For the members below, and for adding a block.
  std::unordered_map<std::int64_t, Slot> slot_of_bundle_;
  std::vector<std::int64_t> bundles_;
  std::map<std::int64_t, std::int64_t> far_runs_;
};

}  // namespace copse::internal
