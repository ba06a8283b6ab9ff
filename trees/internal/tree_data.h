#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "copse/base/internal/bytes.h"
#include "copse/comm/context.h"
#include "copse/comm/internal/relay_route.h"
#include "copse/comm/internal/row_transfer.h"
#include "copse/comm/internal/traffic.h"
#include "copse/trees/internal/domain_splits.h"
#include "copse/trees/internal/grain_costs.h"
#include "copse/trees/internal/metric_space.h"
#include "copse/trees/internal/node.h"
#include "copse/trees/internal/rank_range.h"
#include "copse/trees/internal/unread_chunks.h"

namespace copse::internal {

// When pairs are screened by matrix products.
enum class ProductUse { kWhereItPays, kAlways, kNever };

// Choices that users have no reason to make, and tests have.
struct TreeLayout {
  int owners = 0;  // How many ranks own points; 0 for all.
  int skeleton_levels = 10;
  std::int64_t page_bytes = 32 << 10;
  int most_direct_ranks = kMostDirectRanks;
  ProductUse products = ProductUse::kWhereItPays;
  std::int64_t saved_chunk_bytes = 256 << 10;
};

// Of the trees built on a context, to which it is attached.
struct BuildTally {
  double seconds = 0;
  std::int64_t trees = 0;
  std::int64_t points = 0;
  std::int64_t moved_trees = 0;  // Of those, the ones made by `Moved`.
  std::int64_t steps = 0;        // Of collectives.
  double serial_seconds = 0;
  Traffic traffic{};
};

// For the simulator's profile, on one rank. So many levels at the top of a tree
// are exact halves, as they would be over ranks. It is attached to the context.
struct HalvedLevels {
  int count = 0;
};

struct SkeletonNode {
  RankRange ranks;
  int depth = 0;
};

struct ColumnData {
  Bytes values;  // In tree order, one component after another.
  bool is_integer = false;
  int width = 1;
  std::uint64_t epoch = 0;
};

class NearLists;

// What is worked out from a rank's points when it is first needed. Two threads
// may both do that, and get the same.
struct TreeFindings {
  std::atomic<double> smallest_coordinate = -1;
  std::mutex mutex;  // For the lists. It is not held while they are made.
  std::shared_ptr<const NearLists> near_lists;
};

// One rank's part of a tree.
struct TreeData {
  int dimensions() const { return geometry.dimensions; }

  const Node& node(std::size_t index) const {
    return *reinterpret_cast<const Node*>(
        &nodes[index * NodeBytes(dimensions())]);
  }
  Node& node(std::size_t index) {
    return *reinterpret_cast<Node*>(&nodes[index * NodeBytes(dimensions())]);
  }
  std::int64_t node_count() const {
    return static_cast<std::int64_t>(nodes.size() / NodeBytes(dimensions()));
  }

  // The root of the points that this rank owns.
  int own_root() const { return path.back(); }
  const Node& own() const { return node(own_root()); }
  bool Owns(int index) const {
    return index == own_root() || index >= std::ssize(skeleton);
  }
  std::int64_t axis_stride() const { return own().size + kPointPadding; }

  // Of the ids, by who gave the points, and of the positions.
  RowShares givers() const { return {given_offsets}; }
  RowShares owners() const { return {owned_offsets}; }
  std::int64_t first_given() const { return given_offsets[context.rank()]; }
  std::int64_t given() const {
    return given_offsets[context.rank() + 1] - first_given();
  }

  Context context;
  Geometry geometry{};
  int leaf_size = 0;
  TreeLayout layout{};
  std::vector<std::int64_t> given_offsets{};  // See `ShareOffsets`.
  std::vector<std::int64_t> owned_offsets{};
  // What each rank is meant to own. Its true number of points may differ, but
  // is 0 if and only if this is. So the ranks with no points are the last ones.
  EvenShares shares{};
  DomainSplits splits{};
  double imbalance_of_splits = 1;  // When they were made.
  std::shared_ptr<GrainCosts> costs = std::make_shared<GrainCosts>();
  std::shared_ptr<TreeFindings> findings = std::make_shared<TreeFindings>();
  std::shared_ptr<const UnreadChunks> unread{};  // Of a tree that was opened.

  // The skeleton's nodes come first, and then those below `own_root()`.
  Bytes nodes{};
  std::vector<SkeletonNode> skeleton{};
  std::vector<int> path{};  // The skeleton nodes that hold this rank, by depth.

  Buffer<double> coordinates{};  // One array an axis.
  Buffer<std::int64_t> ids{};
  std::uint64_t epoch = 0;  // Of the geometry; it also names the tree.
};

}  // namespace copse::internal
