#pragma once

#include <array>
#include <span>
#include <utility>

#include "copse/framework/screen/rough_sieve.h"

namespace copse::internal {

// The search of one leaf of queries, in RoughLeaves. It keeps only the k least
// squared distances of each query, and not the points that have them.
template <int kAxes>
class RoughSearch : public RoughSieve<kAxes> {
  using Base = RoughSieve<kAxes>;
  using Base::limits_, Base::own_, Base::sieved_, Base::slots_;

 public:
  // Begins with all the points of one slot. No square above `most` is sought.
  void Start(const Subtree& queries, const Node& leaf, int k, double most,
             const RoughLeaves<kAxes>& references, Sieved& sieved) {
    this->Load(queries, leaf, references, sieved);
    // Lists are of even length, and a zero fills up the others.
    held_ = k + k % 2;
    for (int i = 0; i < held_; ++i)
      least_[i].fill(i < k % 2 ? 0 : references.InUnits(most));
    used_[0] = references.SlotToward(leaf);
    uses_ = 1;
    const std::int32_t* end =
        AppendBits(~0U, used_[0] * kSlotFloats, sieved.list.data());
    for (int first = 0; first < kRoughLeafSize; first += kFloatLanes)
      Insert(first, end);
  }

  int first_slot() const { return used_[0]; }
  float LargestLimit() const {
    Floats most = AllFloats(0);
    for (int first = 0; first < kRoughLeafSize; first += kFloatLanes)
      most = hn::Max(most, LoadFloats(limits_[first]));
    return hn::GetLane(hn::MaxOfLanes(FloatTag(), most));
  }

  // Takes each slot only once.
  HWY_NOINLINE HWY_FLATTEN void Add(std::span<const std::int32_t> slots) {
    this->Sieve(slots);
    Sieved& sieved = *sieved_;
    const int count = sieved.count;
    const auto near = [&](int i, int first_lane, int lanes) {
      std::uint32_t bits = 0;
      for (int lane = 0; lane < lanes; lane += kLanes)
        bits |= sieved.near[i * kRoughBlocks + (first_lane + lane) / kLanes];
      return bits;
    };
    int uses = uses_;
    for (int i = 0; i < count; ++i) {
      used_[std::min(uses, kMostSieved)] = sieved.slots[i];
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

  bool HasGivenUp() const { return uses_ > kMostSieved; }

  // It comes after the last `Add`, and before `ListNear`.
  void SieveAgain() { this->Sieve(std::span(used_).first(uses_)); }

  // `ListNear` has all points with an exact square up to this. It adds half as
  // much to the k-th rough square as the limit does, which is still enough to
  // exceed the k-th exact one.
  Reals Covered(int block) const {
    std::array<double, kLanes> last;
    std::copy_n(&least_[held_ - 1][block * kLanes], kLanes, last.begin());
    constexpr double kBelowOverflow = 1e37;
    return Min(Reals::Load(last.data()), kBelowOverflow) * (1 + 0x1p-12) +
           0x1p-32;
  }

 private:
  static constexpr int kSlotFloats = sizeof(RoughLeaf<kAxes>) / sizeof(float);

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
    hn::StoreU(RoughLimitOf(hn::BitCast(FloatTag(), least[kHeld - 1])),
               FloatTag(), &limits_[first]);
  }

  std::array<RoughRow, NeighborScreen::kMostNeighbors> least_;  // Rising.
  int held_;
  int uses_;
  std::array<std::int32_t, kMostSieved + 1> used_;  // Slots with near points.
};

}  // namespace copse::internal
