#pragma once

#include <array>
#include <span>
#include <utility>

#include "copse/framework/screen/rough_leaves.h"

namespace copse::internal {

// The search of one leaf of queries, in RoughLeaves. It keeps only the k least
// squared distances of each query, and not the points that have them.
//
// Rounding changes a distance d by less than 2^-21 d + 2^-23. So it changes its
// square by less than 2^-13 d^2 + 2^-33, to first order. If s is the k-th rough
// square, then `Covered` adds twice that to s, and so exceeds the k-th exact
// one. The `limits_` add four times as much, and so admit all that it covers.
template <int kAxes>
class RoughSearch {
  static constexpr int kBlocks = kRoughLeafSize / kLanes;

 public:
  static constexpr int kMostAtOnce = 64;  // Slots.

  // What the sieve found. All searches of a group share one.
  struct Sieved {
    int count;
    std::array<std::int32_t, kMostAtOnce> slots;
    // For each of those slots and each block, a bit for each near point.
    std::array<std::uint32_t, kMostAtOnce * kBlocks> near;
    std::array<std::int32_t, (kMostAtOnce + 1) * kRoughLeafSize> list;
  };

  // Begins with all the points of one slot.
  void Start(const Subtree& queries, const Node& leaf, int k,
             const RoughLeaves<kAxes>& references, Sieved& sieved) {
    slots_ = references.slots();
    sieved_ = &sieved;
    references.Copy(queries, leaf, own_);
    for (RoughRow& row : own_.places)
      std::fill(row.begin() + leaf.size, row.end(), row[leaf.size - 1]);
    // Lists are of even length, and a zero fills up the others.
    held_ = k + k % 2;
    for (int i = 0; i < held_; ++i)
      least_[i].fill(i < k % 2 ? 0 : kInfiniteFloat);
    used_[0] = references.SlotToward(leaf);
    uses_ = 1;
    const std::int32_t* end =
        AppendBits(~0U, used_[0] * kSlotFloats, sieved.list.data());
    for (int first = 0; first < kRoughLeafSize; first += kFloatLanes)
      Insert(first, end);
  }

  int first_slot() const { return used_[0]; }
  const RoughBox<kAxes>& box() const { return own_.box; }
  float LargestLimit() const {
    Floats most = AllFloats(0);
    for (int first = 0; first < kRoughLeafSize; first += kFloatLanes)
      most = hn::Max(most, LoadFloats(limits_[first]));
    return hn::GetLane(hn::MaxOfLanes(FloatTag(), most));
  }

  // Takes each slot only once.
  HWY_NOINLINE HWY_FLATTEN void Add(std::span<const std::int32_t> slots) {
    Sieve(slots);
    Sieved& sieved = *sieved_;
    const int count = sieved.count;
    const auto near = [&](int i, int first_lane, int lanes) {
      std::uint32_t bits = 0;
      for (int lane = 0; lane < lanes; lane += kLanes)
        bits |= sieved.near[i * kBlocks + (first_lane + lane) / kLanes];
      return bits;
    };
    int uses = uses_;
    for (int i = 0; i < count; ++i) {
      used_[std::min(uses, kMostAtOnce)] = sieved.slots[i];
      uses += near(i, 0, kRoughLeafSize) != 0 ? 1 : 0;
    }
    uses_ = uses;
    for (int first = 0; first < kRoughLeafSize; first += kFloatLanes) {
      std::int32_t* end = sieved.list.data();
      for (int i = 0; i < count; ++i)
        end = AppendBits(near(i, first, kFloatLanes),
                         sieved.slots[i] * kSlotFloats, end);
      Insert(first, end);
    }
  }

  bool HasGivenUp() const { return uses_ > kMostAtOnce; }

  // It comes after the last `Add`, and before `ListNear`.
  void SieveAgain() { Sieve(std::span(used_).first(uses_)); }

  // The indices of the points that are within the limit of one of the block's
  // queries. The list lasts until the next call.
  std::span<const std::int32_t> ListNear(int block) const {
    Sieved& sieved = *sieved_;
    std::int32_t* end = sieved.list.data();
    for (int i = 0, count = sieved.count; i < count; ++i)
      end = AppendBits(sieved.near[i * kBlocks + block],
                       slots_[sieved.slots[i]].first, end);
    return {sieved.list.data(), end};
  }

  // That list has all points with an exact square up to this.
  Reals Covered(int block) const {
    std::array<double, kLanes> last;
    std::copy_n(&least_[held_ - 1][block * kLanes], kLanes, last.begin());
    constexpr double kBelowOverflow = 1e37;
    return Min(Reals::Load(last.data()), kBelowOverflow) * (1 + 0x1p-12) +
           0x1p-32;
  }

 private:
  static constexpr int kSlotFloats = sizeof(RoughLeaf<kAxes>) / sizeof(float);

  // Few queries are near any one slot. So it lists those that are, and then
  // takes them one by one, with the slot's points on the lanes.
  HWY_NOINLINE HWY_FLATTEN void Sieve(
      std::span<const std::int32_t> slots) const {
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
      std::fill_n(&sieved.near[count * kBlocks], kBlocks, 0);
      count += lanes != 0 ? 1 : 0;
    }
    sieved.count = count;
    for (const std::uint32_t entry : std::span(sieved.list.data(), end)) {
      const RoughLeaf<kAxes>& leaf = leaves[entry >> 16];
      const std::uint32_t lane = entry % kRoughLeafSize;
      sieved.near[(entry & 0xffff) / kLanes] |=
          BitsWhere<kRoughLeafSize>([&](int first) {
            const auto offset = [&](int axis) {
              return LoadFloats(leaf.places[axis][first]) -
                     AllFloats(own_.places[axis][lane]);
            };
            return SumOfSquares<kAxes>(offset) < AllFloats(limits_[lane]);
          });
    }
  }

  // Puts the listed points into the sorted lists of one vector of queries.
  void Insert(int first, const std::int32_t* end) {
    static constexpr auto kOfLength =
        []<int... kHalf>(std::integer_sequence<int, kHalf...>) {
      return std::array{&RoughSearch::InsertHolding<2 * kHalf + 2>...};
    }
    (std::make_integer_sequence<int, NeighborScreen::kMostNeighbors / 2>());
    (this->*kOfLength[held_ / 2 - 1])(first, end);
  }

  // The bits of squares have their order, and integers are quicker to compare.
  template <int kHeld>
  HWY_FLATTEN void InsertHolding(int first, const std::int32_t* end) {
    Words least[kHeld];
#pragma GCC unroll 32
    for (int i = 0; i < kHeld; ++i)
      least[i] = hn::BitCast(WordTag(), LoadFloats(least_[i][first]));
    for (const std::int32_t* next = sieved_->list.data(); next < end; ++next) {
      const float* point = reinterpret_cast<const float*>(slots_) + *next;
      const Words square =
          hn::BitCast(WordTag(), SumOfSquares<kAxes>([&](int axis) {
                        return LoadFloats(own_.places[axis][first]) -
                               AllFloats(point[axis * kRoughLeafSize]);
                      }));
#pragma GCC unroll 32
      for (int i = kHeld - 1; i > 0; --i)
        least[i] = hn::Min(least[i], hn::Max(least[i - 1], square));
      least[0] = hn::Min(least[0], square);
    }
#pragma GCC unroll 32
    for (int i = 0; i < kHeld; ++i)
      hn::StoreU(hn::BitCast(FloatTag(), least[i]), FloatTag(),
                 &least_[i][first]);
    hn::StoreU(hn::MulAdd(hn::BitCast(FloatTag(), least[kHeld - 1]),
                          AllFloats(1 + 0x1p-11F), AllFloats(0x1p-30F)),
               FloatTag(), &limits_[first]);
  }

  RoughLeaf<kAxes> own_;  // Its last query fills the lanes past its size.
  RoughRow limits_;       // Only a lower square can matter.
  std::array<RoughRow, NeighborScreen::kMostNeighbors> least_;  // Rising.
  int held_;
  const RoughLeaf<kAxes>* slots_;
  Sieved* sieved_;
  int uses_;
  std::array<std::int32_t, kMostAtOnce + 1> used_;  // Slots with near points.
};

}  // namespace copse::internal
