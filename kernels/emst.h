#pragma once

#include <cstdint>

#include "copse/kernels/options.h"

namespace copse {

struct EmstParameters {
  // Above 1, an edge's length is the mutual reachability: at least each end's
  // distance to the last of its min_samples nearest, counting itself.
  std::int64_t min_samples = 1;
};

// This rank's share of the edges. The shares lie end to end, by length and then
// by ids, which is also how equal edges are chosen between.
struct SpanningTree {
  Matrix<std::int64_t> edges;  // Two ids, the lower first.
  Eigen::VectorXd lengths;
};

// The minimum spanning tree. Collective.
SpanningTree Emst(const KdTree& points, const EmstParameters& parameters = {},
                  const RunOptions& options = {});
SpanningTree Emst(const Context& context, const Points& points,
                  const EmstParameters& parameters = {},
                  const KernelOptions& options = {});

}  // namespace copse
