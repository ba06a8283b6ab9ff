#pragma once

#include "copse/kernels/internal/pair_counting.h"

namespace copse::internal {

// Collective. Runs the SightRule that the task needs, on trees that have its
// columns, in a unit of length that suits it.
CountedPairs CountAlongSight(const KdTree& queries, const KdTree& references,
                             const PairTask& task, bool is_weighted,
                             const RunOptions& options);

}  // namespace copse::internal
