#pragma once

#include <cstdint>
#include <vector>

#include "copse/kernels/options.h"

namespace copse {

// For each bin, the same on all ranks.
struct PairCounts {
  Eigen::VectorX<std::int64_t> counts;
  Eigen::VectorXd weighted;  // The sum of the products of the pairs' weights.
};

// Counts the pairs whose distance is at least edges[i] and below edges[i + 1]:
// each unordered pair of one set, or each (query, reference) pair of two. The
// edges rise from 0 or more. Collective.
PairCounts CountPairs(const KdTree& queries, const KdTree& references,
                      const std::vector<double>& edges,
                      const RunOptions& options = {});
PairCounts CountPairs(const Context& context, const Points& points,
                      const std::vector<double>& edges,
                      const KernelOptions& options = {});

}  // namespace copse
