#pragma once

#include "copse/kernels/correlation.h"

// What tells whether stored counts of the randoms fit a measurement.
namespace copse::internal {

using RandomDigests = decltype(RandomPairs::digests);

// Collective. They do not depend on the ranks or on the order of the rows. They
// are stored in files, so the way that they are computed must stay.
RandomDigests DigestsOfRandoms(const KdTree& first, const KdTree& second,
                               const TwoPointParameters& parameters);

// Collective. Throws an InputError that names what differs, unless the counts
// that the parameters point at have these digests.
void RequireFittingCounts(const Context& context, const RandomDigests& digests,
                          const TwoPointParameters& parameters);

}  // namespace copse::internal
