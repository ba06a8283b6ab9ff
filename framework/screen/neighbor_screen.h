#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "copse/base/lanes.h"
#include "copse/trees/internal/node.h"

namespace copse::internal {

// Finds each query's neighbours roughly, in single precision and without the
// rule, so that the base cases need run on those points alone. The neighbours
// are the k nearest, or those within a radius.
//
// It serves the Euclidean metric in two and three dimensions, and works on a
// *group*: a query node of a few leaves.
class NeighborScreen {
 public:
  static constexpr int kMostNeighbors = 26;
  static constexpr int kLargestLeaf = 32;
  static constexpr int kMostLeaves = 16;
  static constexpr int kMostQueries = kMostLeaves * kLargestLeaf;

  struct Setting {
    int dimensions;
    const double* periods;  // Null in open space.
    int k = 0;              // With 0, it seeks all within the radius.
    double squared_radius = kInfinity;
    // Within a radius, it may leave out the references that are up to so many
    // positions before a query, and the query itself if `skips_self`.
    std::int64_t skipped_before = 0;
    bool skips_self = false;
  };

  struct Shortlist {
    std::span<const std::int32_t> points;  // Indices in the references' tree.
    // The list has every point whose squared distance is this or less. Within a
    // radius, it is the radius's square.
    Reals covered;
  };

  static std::unique_ptr<NeighborScreen> Make(const Setting& setting);
  virtual ~NeighborScreen() = default;

  // Whether the node is of a size that single precision can measure.
  static bool CanMeasure(const Node& node) {
    return node.diameter > 1e-30F && node.diameter < 1e30F;
  }

  // The whole subtree below `root` must be here. It returns false if too many
  // of its leaves are near the group, or if they are too large.
  virtual bool StartGroup(const Subtree& queries, const Node& group,
                          std::span<const Node* const> leaves,
                          const Subtree& references, int root) = 0;

  // Takes a place in `leaves`, and returns false if it gives up on that leaf.
  virtual bool SearchLeaf(int leaf) = 0;

  // For a block of that leaf, counted from 0. It lasts until the next call.
  virtual Shortlist ShortlistOf(int block) = 0;
};

}  // namespace copse::internal
