#pragma once

#include "copse/comm/context.h"
#include "copse/trees/points.h"
#include "copse/trees/space.h"

namespace copse {

// Collective. Returns `space` with scales that give each coordinate of these
// points a mean of 0 and a standard deviation of 1. The variance is divided by
// n, not n - 1. A coordinate whose values are all equal is shifted but not
// scaled. The scales are exactly the same however the points are divided among
// ranks and threads.
//
// Build the tree of the queries in the same space, so that they are scaled in
// the same way.
Space StandardizedSpace(const Context& context, const Points& points,
                        const Space& space = {});

}  // namespace copse
