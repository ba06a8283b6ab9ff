#include "copse/kernels/range.h"

#include "copse/kernels/internal/range_rules.h"
#include "copse/kernels/internal/weights.h"

namespace copse {

Eigen::VectorX<std::int64_t> RangeCounts(const KdTree& queries,
                                         const KdTree& references,
                                         double radius,
                                         const RunOptions& options) {
  return Run(internal::RangeCountRule{Radius(radius)}, queries, references,
             options);
}

Eigen::VectorX<std::int64_t> RangeCounts(const Context& context,
                                         const Points& points, double radius,
                                         const KernelOptions& options) {
  const KdTree tree = internal::BuildUnweighted(context, points, options);
  return RangeCounts(tree, tree, radius, options.run);
}

Lists<Eigen::VectorXd> RangeLists(const KdTree& queries,
                                  const KdTree& references, double radius,
                                  const RunOptions& options) {
  return Run(internal::RangeListRule{Radius(radius)}, queries, references,
             options);
}

Lists<Eigen::VectorXd> RangeLists(const Context& context, const Points& points,
                                  double radius, const KernelOptions& options) {
  const KdTree tree = internal::BuildUnweighted(context, points, options);
  return RangeLists(tree, tree, radius, options.run);
}

}  // namespace copse
