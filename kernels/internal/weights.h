#pragma once

#include <optional>

#include "copse/kernels/options.h"

namespace copse::internal {

// Collective. A tree of the points, with their weights if there are any.
KdTree BuildWeighted(const Context& context, const Points& points,
                     const std::optional<Eigen::VectorXd>& weights,
                     const TreeOptions& options);

// Collective. A tree for a kernel that takes no weights, and so refuses them.
KdTree BuildUnweighted(const Context& context, const Points& points,
                       const KernelOptions& options);

// Collective. The tree with a weight for each point: its own, or else 1. Throws
// InputError for one that is not finite, or that is negative if none may be.
KdTree WithWeights(const KdTree& tree, bool may_be_negative = true);

}  // namespace copse::internal
