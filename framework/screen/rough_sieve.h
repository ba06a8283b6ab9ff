#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "copse/framework/screen/rough_leaves.h"

namespace copse::internal {

inline constexpr int kMostSieved = 64;  // Slots at a time.
inline constexpr int kRoughBlocks = kRoughLeafSize / kLanes;

// Rounding to single precision changes a distance d by less than
// 2^-21 d + 2^-23, in the units of RoughLeaves. So it changes a square s by
// less than 2^-13 s + 2^-33, to first order. A rough limit adds four times
// that.
inline Floats RoughLimitOf(Floats square) {
  return hn::MulAdd(square, AllFloats(1 + 0x1p-11F), AllFloats(0x1p-30F));
}

// What a sieve found.
struct Sieved {
  int count;
  std::array<std::int32_t, kMostSieved> slots;
  // For each of those slots and each block, a bit for each near point.
  std::array<std::uint32_t, kMostSieved * kRoughBlocks> near;
  std::array<std::int32_t, (kMostSieved + 1) * kRoughLeafSize> list;
};

// Finds the points that are within the limits of one leaf of queries.
template <int kAxes>
class RoughSieve {
 public:
  // Several sieves may take turns with one `sieved`.
  void Load(const Subtree& queries, const Node& leaf,
            const RoughLeaves<kAxes>& references, Sieved& sieved) {
    slots_ = references.slots();
    sieved_ = &sieved;
    references.Copy(queries, leaf, own_);
    for (RoughRow& row : own_.places)
      std::fill(row.begin() + leaf.size, row.end(), row[leaf.size - 1]);
  }

  // Only a lower rough square is near.
  RoughRow& limits() { return limits_; }

  // Few queries are near any one slot. So it lists those that are, and then
  // takes them one by one, with the slot's points on the lanes.
  //
  // In the slot whose first point is `own_first`, a query skips the points up
  // to its own place.
  HWY_NOINLINE HWY_FLATTEN void Sieve(std::span<const std::int32_t> slots,
                                      std::int64_t own_first = -1) const {
    Sieved& sieved = *sieved_;
    const RoughLeaf<kAxes>* const leaves = slots_;
    std::int32_t* end = sieved.list.data();
    int count = 0;
    for (const int slot : slots) {
      const RoughBox<kAxes>& box = leaves[slot].box;
      const std::uint32_t lanes = BitsWhere<kRoughLeafSize>([&](int first) {
        const auto gap = [&](int axis) {
          const Floats place = LoadFloats(own_.places[axis][first]);
          return place - hn::Min(hn::Max(place, AllFloats(box[2 * axis])),
                                 AllFloats(box[2 * axis + 1]));
        };
        return SumOfSquares<kAxes>(gap) < LoadFloats(limits_[first]);
      });
      end = AppendBits(lanes, slot << 16 | count * kRoughLeafSize, end);
      sieved.slots[count] = slot;
      std::fill_n(&sieved.near[count * kRoughBlocks], kRoughBlocks, 0);
      count += lanes != 0 ? 1 : 0;
    }
    sieved.count = count;
    for (const std::uint32_t entry : std::span(sieved.list.data(), end)) {
      const RoughLeaf<kAxes>& leaf = leaves[entry >> 16];
      const std::uint32_t lane = entry % kRoughLeafSize;
      const std::uint64_t is_own = leaf.first == own_first ? 1 : 0;
      const std::uint32_t skipped = (is_own << (lane + 1)) - is_own;
      sieved.near[(entry & 0xffff) / kLanes] |=
          ~skipped & BitsWhere<kRoughLeafSize>([&](int first) {
            const auto offset = [&](int axis) {
              return LoadFloats(leaf.places[axis][first]) -
                     AllFloats(own_.places[axis][lane]);
            };
            return SumOfSquares<kAxes>(offset) < AllFloats(limits_[lane]);
          });
    }
  }

  // The indices of the points that are within the limit of one of the block's
  // queries. The list lasts until the next call.
  std::span<const std::int32_t> ListNear(int block) const {
    Sieved& sieved = *sieved_;
    std::int32_t* end = sieved.list.data();
    for (int i = 0, count = sieved.count; i < count; ++i)
      end = AppendBits(sieved.near[i * kRoughBlocks + block],
                       slots_[sieved.slots[i]].first, end);
    return {sieved.list.data(), end};
  }

 protected:
  RoughLeaf<kAxes> own_;  // Its last query fills the lanes past its size.
  RoughRow limits_;
  const RoughLeaf<kAxes>* slots_;
  Sieved* sieved_;
};

}  // namespace copse::internal
