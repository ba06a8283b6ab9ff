#pragma once

#include <cstdint>

#include "copse/framework/results.h"
#include "copse/kernels/options.h"

// The references within a radius of each query, its boundary included, for the
// rows that this rank gave. With one set, a point is not its own neighbour; its
// duplicates are. All are collective.
namespace copse {

struct RangeParameters {
  double radius = internal::kRequired;
};

Eigen::VectorX<std::int64_t> RangeCounts(const KdTree& queries,
                                         const KdTree& references,
                                         const RangeParameters& parameters,
                                         const RunOptions& options = {});
Eigen::VectorX<std::int64_t> RangeCounts(const Context& context,
                                         const Points& points,
                                         const RangeParameters& parameters,
                                         const KernelOptions& options = {});
Eigen::VectorX<std::int64_t> RangeCounts(const Context& context,
                                         const Points& queries,
                                         const Points& references,
                                         const RangeParameters& parameters,
                                         const KernelOptions& options = {});

// The lists' values are the distances, and their offsets count from 0 on each
// rank. Lists that would not fit in memory are an InputError with their size.
Lists<Eigen::VectorXd> RangeLists(const KdTree& queries,
                                  const KdTree& references,
                                  const RangeParameters& parameters,
                                  const RunOptions& options = {});
Lists<Eigen::VectorXd> RangeLists(const Context& context, const Points& points,
                                  const RangeParameters& parameters,
                                  const KernelOptions& options = {});
Lists<Eigen::VectorXd> RangeLists(const Context& context, const Points& queries,
                                  const Points& references,
                                  const RangeParameters& parameters,
                                  const KernelOptions& options = {});

}  // namespace copse
