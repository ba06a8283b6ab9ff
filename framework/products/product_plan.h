#pragma once

#include <memory>
#include <optional>

#include "copse/trees/internal/tree_data.h"
#include "copse/trees/kd_tree.h"

// In many dimensions boxes prune little. A run then screens its pairs by matrix
// products, and runs the base case only for those that may matter.
namespace copse::internal {

// How far a rule looks.
struct ScreenedSearch {
  // For a search whose bound does not come from a number of neighbours.
  static constexpr std::int64_t kUsualNeighbors = 8;

  double squared_radius = kInfinity;
  std::int64_t neighbors = 0;  // 0 if the radius alone limits it.
};

// What a rank's grains share.
struct ProductPlan {
  int dimensions = 0;
  TreeMetric metric{};
  const Subtree* references = nullptr;  // The rank's own. Null on a helper.
  int own_root = 0;
  // These two are only for one set. The second has the rank's coordinates point
  // by point, so that a listed point is read from a few cache lines.
  std::shared_ptr<const NearLists> lists{};
  Buffer<double> rows{};
};

// Collective. Gives nothing if the tree is the quicker way.
std::optional<ProductPlan> PlanProducts(const KdTree& queries,
                                        const KdTree& references,
                                        const Subtree& own_references,
                                        const ScreenedSearch& search);

}  // namespace copse::internal
