#pragma once

#include <cstdint>

#include "copse/kernels/options.h"

namespace copse::internal {

// Collective. For each owned point, the distance to the last of its
// `min_samples` nearest, counting itself.
Eigen::VectorXd CoreDistances(const KdTree& tree, std::int64_t min_samples,
                              const RunOptions& options);

}  // namespace copse::internal
