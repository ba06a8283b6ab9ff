#include "copse/kernels/range.h"

#include <fmt/format.h>

#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

void CheckRange(std::string_view call, const KdTree& queries,
                const KdTree& references, double radius) {
  internal::RequireSameCall(call, fmt::format("radius = {}", radius), queries,
                            references);
  internal::RequireLength("radius", radius);
}

}  // namespace

Eigen::VectorX<std::int64_t> RangeCounts(const KdTree& queries,
                                         const KdTree& references,
                                         const RangeParameters& parameters,
                                         const RunOptions& options) {
  const double radius = parameters.radius;
  CheckRange("RangeCounts", queries, references, radius);
  const auto trees = internal::Magnify(queries, references, {.length = radius});
  return trees.PairsWithin(radius, options).Count();
}

Eigen::VectorX<std::int64_t> RangeCounts(const Context& context,
                                         const Points& points,
                                         const RangeParameters& parameters,
                                         const KernelOptions& options) {
  const KdTree tree = internal::BuildUnweighted(context, points, options);
  return RangeCounts(tree, tree, parameters, options.run);
}

Eigen::VectorX<std::int64_t> RangeCounts(const Context& context,
                                         const Points& queries,
                                         const Points& references,
                                         const RangeParameters& parameters,
                                         const KernelOptions& options) {
  const auto [first, second] = internal::BuildBoth(
      context, queries, references, options, internal::Weighable::kNeither);
  return RangeCounts(first, second, parameters, options.run);
}

Lists<Eigen::VectorXd> RangeLists(const KdTree& queries,
                                  const KdTree& references,
                                  const RangeParameters& parameters,
                                  const RunOptions& options) {
  const double radius = parameters.radius;
  CheckRange("RangeLists", queries, references, radius);
  const auto trees = internal::Magnify(
      queries, references, {.length = radius, .reports_distances = true});
  Lists<Eigen::VectorXd> lists = trees.PairsWithin(radius, options).List();
  trees.UnscaleDistances(lists.values);
  return lists;
}

Lists<Eigen::VectorXd> RangeLists(const Context& context, const Points& points,
                                  const RangeParameters& parameters,
                                  const KernelOptions& options) {
  const KdTree tree = internal::BuildUnweighted(context, points, options);
  return RangeLists(tree, tree, parameters, options.run);
}

Lists<Eigen::VectorXd> RangeLists(const Context& context, const Points& queries,
                                  const Points& references,
                                  const RangeParameters& parameters,
                                  const KernelOptions& options) {
  const auto [first, second] = internal::BuildBoth(
      context, queries, references, options, internal::Weighable::kNeither);
  return RangeLists(first, second, parameters, options.run);
}

}  // namespace copse
