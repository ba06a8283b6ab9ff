#pragma once

#include <cstdint>
#include <vector>

#include "copse/kernels/options.h"

namespace copse {

// The direction of the line of sight. A pair's separation along it is called
// pi.
enum class LineOfSight {
  kDefault,  // kZ in a box, and otherwise kMidpoint.
  kX,
  kY,
  kZ,
  // The direction from the origin to the pair's midpoint. If the midpoint is
  // the origin, the pair is taken to lie along the line of sight. This choice
  // is refused in a periodic box.
  kMidpoint,
};

struct PairParameters {
  // The edges of the bins, which must ascend and not be negative. Bin i
  // includes edges[i] and excludes edges[i + 1].
  std::vector<double> edges{};
  // In three dimensions, either `pi_edges` or `mu_bins` adds a second axis of
  // bins. With `pi_edges`, the first axis is r_p, which is the separation
  // across the line of sight.
  std::vector<double> pi_edges{};
  // The number of equal bins of mu = pi / distance. The last bin includes mu =
  // 1. A pair at a distance of 0 has mu = 0.
  std::int64_t mu_bins = 0;
  LineOfSight line_of_sight = LineOfSight::kDefault;
};

// Both vectors have an entry for each bin, and are the same on all ranks. If
// there is a second axis, it varies fastest.
struct PairCounts {
  Eigen::VectorX<std::int64_t> counts;
  // The sum over the pairs of the product of their two points' weights.
  Eigen::VectorXd weighted;
};

// Collective. Counts pairs in bins of distance. With one set, each unordered
// pair counts once. With two, each pair of a query and a reference does.
//
// If the trees are one set but have different weights, v and w, a pair's weight
// is the mean of v[i] * w[j] and v[j] * w[i]. Throws InputError if products of
// the weights are beyond the range of doubles.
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
