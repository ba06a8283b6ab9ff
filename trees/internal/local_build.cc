#include "copse/trees/internal/local_build.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "copse/base/internal/workers.h"
#include "copse/trees/internal/buckets.h"
#include "copse/trees/internal/median_splitter.h"

namespace copse::internal {
namespace {

// A bucket is then split within the processor's second-level cache.
constexpr std::int64_t kLeastBucket = 2048;

// Below these, nodes are halved, so that no tree is over 64 levels deep.
constexpr int kMostUnevenLevels = 20;

std::int64_t GroupsOf(std::int64_t size, std::int64_t count) {
  return (count + size - 1) / size;
}

// Splits one bucket down to its leaves. All but the last are full, so that
// blocks of queries fill their lanes.
class BucketBuilder {
 public:
  BucketBuilder(TreeData& tree, const PointArrays& points, std::int64_t size,
                int first_free_node)
      : tree_(tree),
        first_(tree.owned_offsets[tree.context.rank()]),
        ids_(points.ids),
        splitter_(points, size),
        next_node_(first_free_node),
        spare_(NodeBytes(tree.dimensions())) {}

  void Build(int index, std::int64_t begin, std::int64_t count, int depth = 0) {
    Node& node = tree_.node(index);
    node = {.first = first_ + begin, .size = count};
    Measure(node, begin, count);
    if (count <= tree_.leaf_size) {
      OrderBlocks(begin, count, node.axis);
      return;
    }
    const std::int64_t left = LeftOf(node, begin, depth);
    splitter_.Split(begin, count, left, node.axis);
    node.child = std::exchange(next_node_, next_node_ + 2);
    Build(node.child, begin, left, depth + 1);
    Build(node.child + 1, begin + left, count - left, depth + 1);
  }

  std::int64_t SetLowestIds(int index) {
    Node& node = tree_.node(index);
    node.lowest_id =
        node.is_leaf()
            ? std::ranges::min(
                  std::span(ids_ + (node.first - first_), node.size))
            : std::min(SetLowestIds(node.child), SetLowestIds(node.child + 1));
    return node.lowest_id;
  }

 private:
  void Measure(Node& node, std::int64_t begin, std::int64_t count) const {
    splitter_.Enclose(begin, count, node.box());
    MeasureNode(node, tree_.dimensions());
    if (tree_.dimensions() > kMostDimensionsByBox && count >= 2 * kLanes) {
      const int axis = splitter_.BroadestAxis(begin, count);
      if (node.low(axis) < node.high(axis)) node.axis = axis;
    }
  }

  static std::int64_t HalfOf(std::int64_t count, std::int64_t unit) {
    return (GroupsOf(unit, count) + 1) / 2 * unit;
  }

  std::int64_t LeftOf(const Node& node, std::int64_t begin, int depth) const {
    const std::int64_t unit = tree_.leaf_size;
    if (node.size <= 2 * unit || depth >= kMostUnevenLevels ||
        tree_.dimensions() > kMostDimensionsByBox) {
      return HalfOf(node.size, unit);
    }
    const std::int64_t left = CountToGoLeft(
        node.size, splitter_.CountBelow(begin, node.size, node.axis,
                                        node.middle(node.axis)));
    if (left == node.size / 2) return HalfOf(node.size, unit);
    return std::clamp<std::int64_t>((left + unit / 2) / unit, 1,
                                    GroupsOf(unit, node.size) - 1) *
           unit;
  }

  // Goes on splitting inside a leaf, with no nodes, so each block is compact.
  void OrderBlocks(std::int64_t begin, std::int64_t count, int axis) {
    if (count <= kLanes) return;
    const std::int64_t left = HalfOf(count, kLanes);
    splitter_.Split(begin, count, left, axis);
    for (const auto& [from, size] :
         {std::pair(begin, left), std::pair(begin + left, count - left)}) {
      if (size <= kLanes) continue;
      Node& half = *reinterpret_cast<Node*>(spare_.data());
      Measure(half, from, size);
      OrderBlocks(from, size, half.axis);
    }
  }

  TreeData& tree_;
  std::int64_t first_;
  const std::int64_t* ids_;
  MedianSplitter splitter_;
  int next_node_;
  Bytes spare_;
};

PointArrays AllocatePoints(TreeData& tree) {
  const std::int64_t stride = tree.axis_stride();
  tree.coordinates.resize(stride * tree.dimensions());
  tree.ids.resize(stride);
  const PointArrays points{tree.dimensions(), tree.coordinates.data(), stride,
                           tree.ids.data()};
  for (int axis = 0; axis < tree.dimensions(); ++axis) {
    std::fill_n(points.along(axis) + tree.own().size, kPointPadding, 0);
  }
  std::fill_n(points.ids + tree.own().size, kPointPadding, 0);
  return points;
}

}  // namespace

void BuildOwnSubtree(Domain domain, TreeData& tree,
                     const AfterBucket& after_bucket) {
  const PointArrays points = AllocatePoints(tree);
  const std::int64_t count = tree.own().size;
  if (count == 0) return;

  const std::int64_t least_bucket =
      std::max(kLeastBucket, std::int64_t{tree.leaf_size} * 64);
  int levels = 0;
  while (levels < kMaxBucketLevels && count >> (levels + 1) >= least_bucket) {
    ++levels;
  }
  Workers& workers = tree.context.workers();
  const std::vector<std::int64_t> starts = ScatterToBuckets(
      domain.points, levels, tree.context.Attached<HalvedLevels>().count,
      points, workers);
  domain = {};

  // Above the buckets, nodes are numbered as in a heap, from 1.
  const int buckets = 1 << levels;
  const auto index_of = [&](int number) {
    return number == 1 ? tree.own_root()
                       : static_cast<int>(tree.skeleton.size()) + number - 2;
  };
  std::vector<int> first_free = {static_cast<int>(tree.skeleton.size()) +
                                 2 * buckets - 2};
  for (int bucket = 0; bucket < buckets; ++bucket) {
    const auto leaves = static_cast<int>(
        GroupsOf(tree.leaf_size, starts[bucket + 1] - starts[bucket]));
    first_free.push_back(first_free.back() + 2 * (leaves - 1));
  }
  Extend(tree.nodes, (first_free.back() - tree.skeleton.size()) *
                         NodeBytes(tree.dimensions()));

  workers.ForEach(buckets, [&](std::int64_t bucket) {
    const std::int64_t size = starts[bucket + 1] - starts[bucket];
    const int root = index_of(buckets + static_cast<int>(bucket));
    BucketBuilder builder(tree, points, size, first_free[bucket]);
    builder.Build(root, starts[bucket], size);
    if (after_bucket) after_bucket(starts[bucket], starts[bucket + 1]);
    builder.SetLowestIds(root);
  });
  for (int number = buckets - 1; number >= 1; --number) {
    const int child = index_of(2 * number);
    const Node& left = tree.node(child);
    const Node& right = tree.node(child + 1);
    Node& node = tree.node(index_of(number));
    node = {
        .first = left.first, .size = left.size + right.size, .child = child};
    EncloseChildren(node, left, right, tree.dimensions());
  }
}

}  // namespace copse::internal
