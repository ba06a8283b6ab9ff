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

#include "copse/base/internal/buffer.h"
#include "copse/base/internal/sharded.h"
#include "copse/comm/context.h"

namespace copse::internal {

// One rank's union-find over positions, which many threads may use at once. It
// halves paths and links roots by compare-and-swap, like that of Jayanti and
// Tarjan (PODC 2016).
//
// A position's entry is called its slot. This rank's own positions have the
// first slots, and other ranks' get theirs when they are first met. The root of
// a set is its lowest slot.
//
// A run is a stretch of positions that are all in one set. Each slot knows a
// run that starts there, so a whole node is joined, or found joined, in a step.
class UnionFind {
 public:
  using Slot = std::uint32_t;

  // Each thread uses the sets through one of these, which caches the slots of
  // other ranks' positions.
  class Accessor {
   public:
    explicit Accessor(UnionFind& sets) : sets_(sets) {}

    Slot SlotOf(std::int64_t position) {
      const auto own = static_cast<std::uint64_t>(position - sets_.first_);
      return own < sets_.owned_ ? static_cast<Slot>(own) : FarSlot(position);
    }
    Slot RootOf(std::int64_t position) { return sets_.Find(SlotOf(position)); }
    // Returns the root of both.
    Slot Unite(Slot a, Slot b) { return sets_.Unite(a, b).first; }

    void JoinRun(std::int64_t first, std::int64_t size);
    bool IsOneSet(std::int64_t first, std::int64_t size);

   private:
    struct Known {
      std::int64_t bundle = -1;
      Slot slot = 0;
    };

    Slot FarSlot(std::int64_t position);

    UnionFind& sets_;
    std::array<Known, 64> known_{};
  };

  // This rank owns `owned` positions from `first`, of `total`.
  UnionFind(const Context& context, std::int64_t first, std::int64_t owned,
            std::int64_t total);

  // As an Accessor's, with no cache.
  Slot SlotOf(std::int64_t position) {
    const auto own = static_cast<std::uint64_t>(position - first_);
    return own < owned_ ? static_cast<Slot>(own)
                        : SlotOfBundle(position / kBundle) + position % kBundle;
  }

  Slot Find(Slot slot) {
    for (Slot parent = ParentOf(slot); parent != slot;) {
      const Slot above = ParentOf(parent);
      if (above == parent) return parent;
      // Only ever to another ancestor, so a race loses no link.
      std::atomic_ref(At(slot).parent).store(above, std::memory_order_release);
      slot = above;
      parent = ParentOf(slot);
    }
    return slot;
  }

  // Returns the root of both, and whether it was this call that joined them.
  std::pair<Slot, bool> Unite(Slot a, Slot b) {
    while (true) {
      a = Find(a);
      b = Find(b);
      if (a == b) return {a, false};
      if (a < b) std::swap(a, b);
      if (std::atomic_ref(At(a).parent).compare_exchange_weak(a, b))
        return {b, true};
    }
  }

  // The rest is for one thread, while no other uses the sets.

  // Lists each position of another rank that is not a root, followed by its
  // root.
  std::vector<std::int64_t> FarLinks();

  // The first position and the end of each run that is not all this rank's and
  // was joined since the last call. Only its first position is in the sets.
  std::map<std::int64_t, std::int64_t> TakeFarRuns();

 private:
  struct Entry {
    Slot parent;
    std::uint32_t run;
  };

  // Other ranks' positions get their slots a bundle at a time. The slots are
  // allocated in chunks, which never move.
  static constexpr int kBundle = 64;
  static constexpr int kChunk = 1 << 14;

  Entry& At(Slot slot) {
    if (slot < owned_) return own_[slot];
    return (*chunks_[(slot - owned_) / kChunk])[(slot - owned_) % kChunk];
  }
  Slot ParentOf(Slot slot) {
    return std::atomic_ref(At(slot).parent).load(std::memory_order_acquire);
  }
  std::int64_t RunAt(Slot slot) {
    return std::atomic_ref(At(slot).run).load(std::memory_order_relaxed);
  }
  void SetRun(Slot slot, std::int64_t run);
  Slot SlotOfBundle(std::int64_t bundle);
  Slot AddBundle(std::int64_t bundle);
  std::int64_t PositionOf(Slot slot) const;

  std::int64_t first_;
  std::uint64_t owned_;
  Buffer<Entry> own_;
  std::vector<std::unique_ptr<std::array<Entry, kChunk>>> chunks_;

  Sharded<std::unordered_map<std::int64_t, Slot>> slot_of_bundle_;
  Sharded<std::map<std::int64_t, std::int64_t>> far_runs_;
  std::mutex mutex_;  // For adding a bundle.
  std::vector<std::int64_t> bundles_;
};

}  // namespace copse::internal
