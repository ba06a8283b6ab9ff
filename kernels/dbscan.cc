#include "copse/kernels/dbscan.h"

#include <fmt/format.h>

#include <numeric>
#include <vector>

#include "copse/kernels/internal/clusters.h"
#include "copse/kernels/internal/dbscan_rules.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

using Keys = Eigen::VectorX<std::int64_t>;

// For each owned point, a position that names its cluster, or -1.
Keys ClusterKeys(KdTree tree, const Radius& eps, const RunOptions& options) {
  const Context& context = tree.context();
  const std::int64_t first =
      ShareOffsets(context, tree.owned_points())[context.rank()];
  tree.SetOwnedValues(
      internal::kPosition,
      internal::Evaluated<Keys>(
          context, Keys::NullaryExpr(tree.owned_points(), [=](Eigen::Index i) {
            return first + i;
          })));
  Keys keys =
      RunInTreeOrder(internal::CoreLinkRule{{}, eps}, tree, tree, options);
  internal::Assign(
      context, keys,
      (tree.owned_values(internal::kRole).array() == internal::kCore)
          .select(keys, -1));
  const std::vector<Edge> borders =
      Run(internal::BorderRule{{}, eps}, tree, tree, options);
  const Keys joined = LookUpRows(
      context, keys,
      internal::Evaluated<Keys>(
          context, Keys::NullaryExpr(std::ssize(borders), [&](Eigen::Index i) {
            return borders[i].reference_position;
          })));
  ForEachIndex(context, joined.size(),
               [&](auto i) { keys[borders[i].key - first] = joined[i]; });
  return keys;
}

}  // namespace

DbscanClusters Dbscan(const KdTree& points, const DbscanParameters& parameters,
                      const RunOptions& options) {
  internal::RequireSameCall("Dbscan",
                            fmt::format("eps = {}, min_samples = {}",
                                        parameters.eps, parameters.min_samples),
                            points, points);
  if (parameters.min_samples < 1) {
    throw InputError(fmt::format("min_samples must be 1 or more, not {}",
                                 parameters.min_samples));
  }
  const Context& context = points.context();
  internal::RequireLength("eps", parameters.eps);
  const auto trees =
      internal::Magnify(points, points, {.length = parameters.eps});
  const Radius eps = trees.RadiusOf(parameters.eps);
  KdTree tree = trees.references;
  Keys roles = RunInTreeOrder(
      internal::RoleRule{eps, parameters.min_samples - 1}, tree, tree, options);
  tree.SetOwnedValues(internal::kRole, roles);
  const Groups groups(context, ClusterKeys(tree, eps, options),
                      tree.owned_points());
  const internal::ClusterNumbers numbers(tree, groups,
                                         groups.Least(tree.owned_ids()));
  internal::Assign(context, roles,
                   (roles.array() == internal::kCore).cast<std::int64_t>());
  return {numbers.Labels(tree, groups), InRowOrder(tree, std::move(roles))};
}

DbscanClusters Dbscan(const Context& context, const Points& points,
                      const DbscanParameters& parameters,
                      const KernelOptions& options) {
  return Dbscan(internal::BuildUnweighted(context, points, options), parameters,
                options.run);
}

}  // namespace copse
