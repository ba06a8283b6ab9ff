#pragma once

#include <vector>

#include "copse/io/internal/array.h"
#include "copse/kernels/correlation.h"

namespace copse::cli {

// The columns of the summary of `pairs`, with a row for each bin of the first
// axis. Counts are summed over any second axis.
std::vector<internal::Array> TableOfPairs(const PairParameters& bins,
                                          const TwoPoint& found,
                                          bool is_weighted);

}  // namespace copse::cli
