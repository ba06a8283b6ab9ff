#include "copse/kernels/range.h"

#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/range_rules.h"
#include "copse/kernels/internal/weights.h"

namespace copse {

Eigen::VectorX<std::int64_t> RangeCounts(const KdTree& queries,
                                         const KdTree& references,
                                         const RangeParameters& parameters,
                                         const RunOptions& options) {
  return Run(internal::RangeCountRule{internal::NamedRadius("radius",
                                                            parameters.radius)},
             queries, references, options);
}

Eigen::VectorX<std::int64_t> RangeCounts(const Context& context,
                                         const Points& points,
                                         const RangeParameters& parameters,
                                         const KernelOptions& options) {
  const KdTree tree = internal::BuildUnweighted(context, points, options);
  return RangeCounts(tree, tree, parameters, options.run);
}

Lists<Eigen::VectorXd> RangeLists(const KdTree& queries,
                                  const KdTree& references,
                                  const RangeParameters& parameters,
                                  const RunOptions& options) {
  return Run(internal::RangeListRule{internal::NamedRadius("radius",
                                                           parameters.radius)},
             queries, references, options);
}

Lists<Eigen::VectorXd> RangeLists(const Context& context, const Points& points,
                                  const RangeParameters& parameters,
                                  const KernelOptions& options) {
  const KdTree tree = internal::BuildUnweighted(context, points, options);
  return RangeLists(tree, tree, parameters, options.run);
}

}  // namespace copse
