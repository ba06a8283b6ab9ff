#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "copse/framework/result_kind.h"
#include "copse/framework/screen/float_lanes.h"
#include "copse/framework/screen/neighbor_screen.h"
#include "copse/trees/internal/unread_chunks.h"

namespace copse::internal {

inline constexpr int kRoughLeafSize = NeighborScreen::kLargestLeaf;
using RoughRow = std::array<float, kRoughLeafSize>;

template <int kAxes>
using RoughBox = std::array<float, 2 * kAxes>;

template <int kAxes>
struct alignas(64) RoughLeaf {
  std::array<RoughRow, kAxes> places;  // Those past its size are infinite.
  RoughBox<kAxes> box;
  std::int32_t first;  // The index of its first point in its tree.
};

inline bool Contains(PositionRange range, std::int64_t first,
                     std::int64_t size) {
  return (int{first >= range.first} &
          int{first + size <= range.first + range.size}) != 0;
}

// Single-precision copies of the reference leaves near a group of queries. Each
// copy has a *slot*. Places are measured from the group's middle, in units of
// its diameter, so rounding moves a query by less than 2^-24.
template <int kAxes>
class RoughLeaves {
 public:
  static constexpr int kMostSlots = 512;
  static constexpr int kMostAtHome = 32;

  // Begins with no slots.
  void Start(const Node& group, const Subtree& tree) {
    tree_ = &tree;
    unit_ = group.diameter;
    scale_ = 1 / unit_;
    for (int side = 0; side < 2 * kAxes; ++side)
      origin_[side] = group.middle(side / 2);
    home_ = -1;
    at_home_ = count_ = 0;
    reaches_ = {};
  }

  // Fills the first slots from the group's *home*, a small subtree around its
  // middle. It and `AddWanted` return false if the leaves do not fit.
  HWY_FLATTEN bool AddHome(const Node& group, int root) {
    for (home_ = root;; home_ = ChildToward(group, home_)) {
      count_ = 0;
      const Node& node = Opened(home_);
      if (node.size <= NeighborScreen::kMostQueries && AddLeavesOf(home_))
        break;
      if (node.child == 0) return false;
    }
    at_home_ = count_;
    return CopyFrom(0);
  }

  // The leaf with this number in the group wants the leaves whose rough squared
  // distance from its box is below `limit`.
  void Want(int number, const Node& leaf, float limit) {
    const RoughBox<kAxes> box = BoxOf(leaf);
    for (int side = 0; side < 2 * kAxes; ++side)
      reaches_.boxes[side][number] = box[side];
    reaches_.limits[number] = limit;
  }

  // Adds the wanted leaves below `root`, but for those at home or `skipped`.
  // The walk is breadth first, so it has no branch that depends on a box.
  HWY_NOINLINE HWY_FLATTEN bool AddWanted(int root,
                                          PositionRange skipped = {}) {
    queue_[0] = root;
    int count = count_;
    for (int next = 0, queued = 1; next < queued;) {
      // In separate loops, many nodes are on their way from memory at once.
      const int batch = std::min(queued - next, kBatch);
      std::array<RoughBox<kAxes>, kBatch> boxes;
      std::array<std::uint32_t, kBatch> wanters;
      for (int i = 0; i < batch; ++i)
        boxes[i] = BoxOf(NodeAt(queue_[next + i]));
      for (int i = 0; i < batch; ++i) wanters[i] = WantersOf(boxes[i]);
      for (int i = 0; i < batch; ++i) {
        const int index = queue_[next++];
        const Node& node = NodeAt(index);
        const int is_wanted = int{wanters[i] != 0} & int{index != home_} &
                              int{!Contains(skipped, node.first, node.size)};
        if (tree_->unread != nullptr && is_wanted != 0) [[unlikely]]
          Opened(index);
        const int child = node.child;
        nodes_[count] = index;
        wanters_[count] = static_cast<std::int32_t>(wanters[i]);
        queue_[queued] = child;
        queue_[queued + 1] = child + 1;
        count += is_wanted & int{child == 0};
        queued += 2 * (is_wanted & int{child != 0});
      }
      if (count > kMostSlots || queued > kMostNodes) return false;
    }
    count_ = count;
    std::fill_n(&wanters_[count], 32, 0);
    return CopyFrom(at_home_);
  }

  const RoughLeaf<kAxes>* slots() const { return slots_.data(); }
  int at_home() const { return at_home_; }
  double unit() const { return unit_; }
  float InUnits(double square) const {
    return static_cast<float>(square * (scale_ * scale_));
  }

  // The slot at home that is about the nearest to the node.
  int SlotToward(const Node& query) const {
    int index = home_;
    while (NodeAt(index).child != 0) index = ChildToward(query, index);
    return std::ranges::find(nodes_, index) - nodes_.begin();
  }

  // The slots away from home that a leaf of the group wants.
  std::span<std::int32_t> WantedBy(int leaf) {
    std::int32_t* end = wanted_.data();
    for (int slot = at_home_; slot < count_; slot += 32) {
      const auto wants = [&](int first) {
        return hn::TestBit(hn::LoadU(WordTag(), &wanters_[slot + first]),
                           hn::Set(WordTag(), 1 << leaf));
      };
      end = AppendBits(BitsWhere<32>(wants), slot, end);
    }
    return {wanted_.data(), end};
  }

  void Copy(const Subtree& tree, const Node& leaf,
            RoughLeaf<kAxes>& copy) const {
    const auto size = static_cast<int>(leaf.size);
    const std::int64_t first = leaf.first - tree.first;
    for (int axis = 0; axis < kAxes; ++axis) {
      const double* from = tree.coordinates + axis * tree.axis_stride + first;
      for (int at = 0; at < kRoughLeafSize; at += kLanes) {
        const Reals places = Reals::Load(from + (at < size ? at : 0));
        StoreAsFloats((places - origin_[2 * axis]) * scale_,
                      &copy.places[axis][at]);
      }
    }
    if (size < kRoughLeafSize) {
      for (RoughRow& row : copy.places)
        std::fill(row.begin() + size, row.end(), kInfiniteFloat);
    }
    copy.box = BoxOf(leaf);
    copy.first = static_cast<std::int32_t>(first);
  }

 private:
  // The leaves of the group, with one on each lane.
  struct Reaches {
    using Row = std::array<float, NeighborScreen::kMostLeaves>;

    std::array<Row, 2 * kAxes> boxes;
    Row limits;
  };

  static constexpr int kMostNodes = 4 * kMostSlots;
  static constexpr int kBatch = 32;

  const Node& NodeAt(int index) const {
    return *reinterpret_cast<const Node*>(tree_->nodes +
                                          index * NodeBytes(kAxes));
  }
  const Node& Opened(int index) const {
    if (tree_->unread != nullptr) tree_->unread->Open(index);
    return NodeAt(index);
  }

  int ChildToward(const Node& query, int index) const {
    const int axis = NodeAt(index).axis;
    const int child = NodeAt(index).child;
    return child + int{query.low(axis) + query.high(axis) >
                       NodeAt(child).high(axis) + NodeAt(child + 1).low(axis)};
  }

  bool AddLeavesOf(int index) {
    if (const int child = Opened(index).child; child != 0)
      return AddLeavesOf(child) && AddLeavesOf(child + 1);
    nodes_[count_++] = index;
    return count_ <= kMostAtHome;
  }

  HWY_NOINLINE HWY_FLATTEN bool CopyFrom(int slot) {
    for (; slot < count_; ++slot) {
      const Node& leaf = NodeAt(nodes_[slot]);
      if (leaf.size > kRoughLeafSize) return false;
      Copy(*tree_, leaf, slots_[slot]);
      // The base cases will want these.
      for (int i = 0; i <= kRoughLeafSize; i += kLanes)
        __builtin_prefetch(tree_->ids + slots_[slot].first + i, 0, 2);
    }
    return true;
  }

  RoughBox<kAxes> BoxOf(const Node& node) const {
    RoughBox<kAxes> box;
    for (int side = 0; side < 2 * kAxes; ++side)
      box[side] =
          static_cast<float>((node.box()[side] - origin_[side]) * scale_);
    return box;
  }

  std::uint32_t WantersOf(const RoughBox<kAxes>& box) const {
    return BitsWhere<NeighborScreen::kMostLeaves>([&](int first) {
      const auto gap = [&](int axis) {
        const Floats low = LoadFloats(reaches_.boxes[2 * axis][first]);
        const Floats high = LoadFloats(reaches_.boxes[2 * axis + 1][first]);
        return hn::Max(hn::Max(AllFloats(box[2 * axis]) - high,
                               low - AllFloats(box[2 * axis + 1])),
                       AllFloats(0));
      };
      return SumOfSquares<kAxes>(gap) < LoadFloats(reaches_.limits[first]);
    });
  }

  const Subtree* tree_;
  std::array<double, 2 * kAxes> origin_;  // For each side of a box.
  double unit_;
  double scale_;
  int home_;
  int at_home_;
  int count_;
  Reaches reaches_;
  std::array<RoughLeaf<kAxes>, kMostSlots> slots_;
  std::array<std::int32_t, kMostSlots + kBatch> nodes_;
  std::array<std::int32_t, kMostSlots + kBatch> wanters_;  // A bit for each.
  std::array<std::int32_t, kMostSlots + kBatch> wanted_;
  std::array<std::int32_t, kMostNodes + 2 * kBatch> queue_;
};

}  // namespace copse::internal
