#pragma once

#include <cstdint>
#include <vector>

#include "copse/kernels/options.h"

namespace copse {

struct PairParameters {
  // They rise from 0 or more. Bin i runs from edges[i] to below edges[i + 1].
  std::vector<double> edges{};
};

// For each bin, the same on all ranks.
struct PairCounts {
  Eigen::VectorX<std::int64_t> counts;
  Eigen::VectorXd weighted;  // The sum of the products of the pairs' weights.
};

// Counts by distance each unordered pair of one set, or each (query, reference)
// pair of two. If the two trees of one set have different weights, v and w, a
// pair weighs the mean of v[i] * w[j] and v[j] * w[i]. Weights whose products
// leave the range of doubles are an InputError. Collective.
PairCounts CountPairs(const KdTree& queries, const KdTree& references,
                      const PairParameters& parameters,
                      const RunOptions& options = {});
PairCounts CountPairs(const Context& context, const Points& points,
                      const PairParameters& parameters,
                      const KernelOptions& options = {});
PairCounts CountPairs(const Context& context, const Points& queries,
                      const Points& references,
                      const PairParameters& parameters,
                      const KernelOptions& options = {});

}  // namespace copse
