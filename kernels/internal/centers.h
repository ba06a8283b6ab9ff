#pragma once

#include <cstdint>

#include "copse/framework/groups.h"
#include "copse/trees/kd_tree.h"

namespace copse::internal {

// Collective. The centre of each group of the owned points, as `FofGroups`
// describes it, given each group's lowest id and mass.
Matrix<double> CentersOf(const KdTree& tree, const Groups& groups,
                         const Eigen::VectorX<std::int64_t>& lowest,
                         const Eigen::VectorXd& masses);

}  // namespace copse::internal
