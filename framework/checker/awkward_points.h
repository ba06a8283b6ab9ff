#pragma once

#include <cstdint>

#include "copse/trees/points.h"

namespace copse::internal {

// A seeded set in the unit cube, of a kind that trips tree codes: uniform,
// clumps at many scales, a coarse lattice full of ties, a few places repeated,
// or a line. The kind changes from one seed to the next.
Matrix<double> AwkwardPoints(std::uint64_t seed, std::int64_t count,
                             int dimensions);

}  // namespace copse::internal
