#include "copse/framework/run/prepared_trees.h"

#include <fmt/format.h>

namespace copse::internal {

void CheckSpace(const KdTree& tree, int dimensions, bool is_euclidean) {
  if (dimensions != kAnyDimensions && dimensions != tree.dimensions()) {
    throw InputError(
        fmt::format("the rule is for {} dimensions, but the points have {}",
                    dimensions, tree.dimensions()));
  }
  if (!is_euclidean && tree.data().geometry.on_sphere) {
    throw InputError(
        "distances on the sphere are great-circle arcs, so it takes no other "
        "metric");
  }
}

}  // namespace copse::internal
