#pragma once

#include <cstdint>
#include <vector>

#include "copse/kernels/options.h"

namespace copse {

// The direction along which a pair's separation is measured as pi.
enum class LineOfSight {
  kDefault,  // kZ in a box, and otherwise kMidpoint.
  kX,
  kY,
  kZ,
  // From the origin to the pair's midpoint. If that is the origin itself, the
  // pair lies along the line of sight. It is refused in a box.
  kMidpoint,
};

struct PairParameters {
  // They rise from 0 or more. Bin i runs from edges[i] to below edges[i + 1].
  std::vector<double> edges{};
  // In three dimensions, either of these adds a second axis of bins. With the
  // first, `edges` are of r_p, the separation across the line of sight.
  std::vector<double> pi_edges{};
  // So many equal bins of mu = pi / distance. The last includes 1, and a
  // distance of 0 has a mu of 0.
  std::int64_t mu_bins = 0;
  LineOfSight line_of_sight = LineOfSight::kDefault;
};

// For each bin, the same on all ranks. Any second axis runs fastest.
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
