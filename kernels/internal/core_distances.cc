#include "copse/kernels/internal/core_distances.h"

#include "copse/kernels/internal/nearest_rule.h"
#include "copse/kernels/internal/on_threads.h"

namespace copse::internal {

Eigen::VectorXd CoreDistances(const KdTree& tree, std::int64_t min_samples,
                              const RunOptions& options) {
  if (min_samples > 1)
    return RunInTreeOrder(CoreDistanceRule{{min_samples - 1}}, tree, tree,
                          options);
  return Evaluated<Eigen::VectorXd>(tree.context(),
                                    Eigen::VectorXd::Zero(tree.owned_points()));
}

}  // namespace copse::internal
