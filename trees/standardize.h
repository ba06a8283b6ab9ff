#pragma once

#include "copse/comm/context.h"
#include "copse/trees/points.h"
#include "copse/trees/space.h"

namespace copse {

// Collective. `space`, with the scales that give each column of these points
// the mean 0 and the standard deviation 1. The variance divides by the number
// of points, and a column of equal values is only shifted. The scales are the
// same bits however the points are divided among ranks and threads.
//
// Build the queries' tree in the same space, so that they are scaled alike.
Space Standardized(const Context& context, const Points& points,
                   const Space& space = {});

}  // namespace copse
