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

// The same for --table. With a second axis, a result of both is a matrix, and
// is not summed. `unit` is that of the lengths.
std::vector<internal::Array> WholeTableOfPairs(const PairParameters& bins,
                                               const TwoPoint& found,
                                               bool is_weighted,
                                               const std::string& unit);

}  // namespace copse::cli
