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
  tree.SetOwnedValues(internal::kPosition,
                      internal::VectorOf(context, tree.owned_points(),
                                         [=](auto i) { return first + i; }));
  Keys keys =
      RunInTreeOrder(internal::CoreLinkRule{{}, eps}, tree, tree, options);
  internal::Assign(
      context, keys,
      (tree.owned_values(internal::kRole).array() == internal::kCore)
          .select(keys, -1));
  const std::vector<Edge> borders =
      Run(internal::BorderRule{{}, eps}, tree, tree, options);
  const Keys joined =
      LookUpRows(context, keys,
                 internal::VectorOf(context, std::ssize(borders), [&](auto i) {
                   return borders[i].reference_position;
                 }));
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
  return {numbers.Labels(tree, groups), AsResultRows(tree, std::move(roles))};
}

DbscanClusters Dbscan(const Context& context, const Points& points,
                      const DbscanParameters& parameters,
                      const KernelOptions& options) {
  return Dbscan(internal::BuildUnweighted(context, points, options), parameters,
                options.run);
}

Keys DbscanPredict(const KdTree& queries, const KdTree& points,
                   const DbscanClusters& clusters,
                   const DbscanParameters& parameters,
                   const RunOptions& options) {
  static constexpr Column<"is core", std::int64_t> kIsCore;
  const double eps = parameters.eps;
  internal::RequireSameCall("DbscanPredict", fmt::format("eps = {}", eps),
                            queries, points);
  internal::RequireLength("eps", eps);
  if (queries == points)
    throw InputError("new points need a tree of their own");
  auto trees = internal::Magnify(queries, points,
                                 {.length = eps, .orders_neighbors = true});
  trees.references.SetColumn(kIsCore, clusters.core);
  const Neighbors nearest =
      trees.PairsWithin(eps, options)
          .Where([](const auto& pair) { return pair.reference[kIsCore] == 1; })
          .Smallest(1, [](const auto& pair) { return pair.distance; });
  return LookUpRows(points.context(), internal::ById(points, clusters.labels),
                    internal::Flat(nearest.indices));
}

}  // namespace copse
