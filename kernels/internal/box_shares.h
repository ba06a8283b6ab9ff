#pragma once

#include "copse/kernels/pairs.h"

namespace copse::internal {

// Each bin's share of the tree's box, for bins that fit in it.
Eigen::ArrayXd SharesOfBox(const KdTree& tree,
                           const PairParameters& parameters);

}  // namespace copse::internal
