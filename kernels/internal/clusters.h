#pragma once

#include <cstdint>

#include "copse/framework/groups.h"
#include "copse/trees/kd_tree.h"

namespace copse::internal {

// Numbers groups from 0, in the order of their lowest members.
struct ClusterNumbers {
  // Collective. `lowest` has each group's lowest id, or -1 to leave it out.
  ClusterNumbers(const KdTree& tree, const Groups& groups,
                 const Eigen::VectorX<std::int64_t>& lowest);

  // Collective. For the tree's rows, where the groups' items are
  // the points that it owns.
  Eigen::VectorX<std::int64_t> Labels(const KdTree& tree,
                                      const Groups& groups) const;

  Eigen::VectorX<std::int64_t> of_group;  // -1 for one that was left out.
  std::int64_t given_here = 0;  // Clusters whose lowest member this rank gave.
};

}  // namespace copse::internal
