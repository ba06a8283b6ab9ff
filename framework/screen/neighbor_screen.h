#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "copse/base/lanes.h"
#include "copse/trees/internal/node.h"

namespace copse::internal {

// A quick start for a search of the k nearest. It finds them roughly, in single
// precision and without the rule. The base cases then run on those points
// alone, and not on all that would have been among the nearest for a time.
//
// It serves the Euclidean metric in two and three dimensions, and works on a
// *group*: a query node of a few leaves.
class NeighborScreen {
 public:
  static constexpr int kMostNeighbors = 26;
  static constexpr int kLargestLeaf = 32;
  static constexpr int kMostLeaves = 16;
  static constexpr int kMostQueries = kMostLeaves * kLargestLeaf;

  struct Shortlist {
    std::span<const std::int32_t> points;  // Indices in the references' tree.
    // The list has every point whose squared distance is this or less.
    Reals covered;
  };

  // `periods` is null in open space.
  static std::unique_ptr<NeighborScreen> Make(int dimensions,
                                              const double* periods, int k);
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

  // Takes a place in `leaves`.
  virtual void SearchLeaf(int leaf) = 0;

  // For a block of that leaf, counted from 0. It lasts until the next call.
  virtual Shortlist ShortlistOf(int block) = 0;
};

}  // namespace copse::internal
