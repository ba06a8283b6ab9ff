#pragma once

#include <cstdint>
#include <limits>

#include "copse/framework/internal/delivery.h"
#include "copse/trees/distance.h"

// The k nearest of each query in a block, by (distance, id).
namespace copse::internal {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr std::int64_t kNoId = std::numeric_limits<std::int64_t>::max();

// The squares that share a key lie within this factor of the key's square.
inline constexpr double kKeySlack = 1 + 0x1p-46;

// The last of a query's nearest so far, or the latest such over a node.
template <class Real, class Integer>
struct Worst {
  // Whether no point that is this far or farther, and has this id or a higher
  // one, can displace it. Without the ids, duplicates would cost n^2.
  HWY_INLINE auto Excludes(const Distance<Real>& distance,
                           std::int64_t lowest_id) const {
    constexpr double kTieBand = 1 / (kKeySlack * kKeySlack);
    const auto beyond = distance.squared() > limit;
    if (!Any(!beyond && distance.squared() >= limit * kTieBand)) [[likely]] {
      return beyond;
    }
    return beyond ||
           (KeyOfSquare(distance.squared(), distance.on_sphere()) >= key &&
            lowest_id > id);
  }

  Real limit;  // No greater square can win.
  Real key;
  Integer id;
};

// One place in the lists of a block's queries.
struct NearestSlot {
  Reals key;
  Integers id;
};

// Views a block's slots. The first has the limits; in the second are the worst.
// A short list goes on from there, sorted, and is updated on all lanes at once.
// A long one would cost k a step, so each lane then has a heap after those two.
class NearestLanes {
 public:
  static constexpr int kLongestSorted = 96;

  static std::int64_t SlotsFor(std::int64_t k) {
    return k + (k > kLongestSorted ? 2 : 1);
  }

  HWY_INLINE NearestLanes(NearestSlot* slots, int k, const Mask& active)
      : slots_(slots), k_(k), active_(active) {}

  // Each reference may be offered once to a query.
  template <class Pair>
  HWY_INLINE void Offer(const Pair& pair) {
    OfferIf(true, pair);
  }

  template <class Pair>
  HWY_INLINE void OfferIf(const Mask& condition, const Pair& pair) {
    const Distance<Reals>& distance = pair.distance;
    const std::int64_t id = pair.reference.id();
    const Mask near = distance.squared() <= slots_[0].key && condition && active_;
    if (!Any(near)) return;
    const Reals squared = Select(near, distance.squared(), kInfinity);
    if (k_ > kLongestSorted) [[unlikely]] {
      PushOnHeaps(slots_, k_, near.bits(),
                  KeyOfSquare(squared, distance.on_sphere()).ToArray(), id);
      return;
    }
    Insert(Select(near, KeyOfSquare(squared, distance.on_sphere()), kInfinity),
           Select(near, id, kNoId));
  }

  HWY_INLINE Worst<Reals, Integers> worst() const {
    return {slots_[0].key, slots_[1].key, slots_[1].id};
  }

  // For the engine.
  void Clear();
  void Write(int lane, bool on_sphere, const RowSlots& row);

 private:
  HWY_INLINE void Insert(const Reals& key, const Integers& id) {
    // Keys from 0 up are ordered as their bits, and a lower id takes one off.
    const Integers bits = BitsOf(key);
    const auto beats = [&](const NearestSlot& slot) {
      return bits - CountIf(id < slot.id) < BitsOf(slot.key);
    };
    NearestSlot* slot = slots_ + 1;
    NearestSlot here = *slot;
    Mask beats_here = beats(here);
    for (; slot != slots_ + k_; ++slot) {
      const NearestSlot next = slot[1];
      const Mask beats_next = beats(next);
      slot->key = Min(here.key, Max(next.key, key));
      slot->id = Select(beats_next, next.id, Select(beats_here, id, here.id));
      here = next;
      beats_here = beats_next;
    }
    slot->key = Min(here.key, key);
    slot->id = Select(beats_here, id, here.id);
    slots_[0].key = slots_[1].key * slots_[1].key * kKeySlack;
  }

  static void PushOnHeaps(NearestSlot* slots, int k, unsigned lanes,
                          const std::array<double, kLanes>& keys,
                          std::int64_t id);

  NearestSlot* slots_;
  int k_;
  Mask active_;
};

}  // namespace copse::internal
