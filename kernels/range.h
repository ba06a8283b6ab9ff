#pragma once

#include <cstdint>

#include "copse/framework/results.h"
#include "copse/kernels/options.h"

// These functions find the references within a radius of each query that this
// rank gave. A reference at exactly the radius is included. With one set, a
// point is not its own neighbour, but a duplicate of it is. They are all
// collective.
namespace copse {

struct RangeParameters {
  double radius = internal::kRequired;
};

// Returns the number of such references for each query.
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

// Returns a list of such references for each query, with their distances as the
// values. The offsets start from 0 on each rank. If the lists would not fit in
// memory, throws an InputError that gives their size.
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
