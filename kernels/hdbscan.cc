#include "copse/kernels/hdbscan.h"

#include <fmt/format.h>

#include <utility>

#include "copse/comm/threads.h"
#include "copse/framework/rows.h"
#include "copse/kernels/emst.h"
#include "copse/kernels/internal/hierarchy.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

constexpr double kHierarchyBytesPerPoint = 150;

}  // namespace

HdbscanClusters Hdbscan(const KdTree& points,
                        const HdbscanParameters& parameters,
                        const RunOptions& options) {
  const std::int64_t min_size = parameters.min_cluster_size;
  const std::int64_t min_samples = parameters.min_samples.value_or(min_size);
  internal::RequireSameCall(
      "Hdbscan",
      fmt::format("min_cluster_size = {}, min_samples = {}", min_size,
                  min_samples),
      points, points);
  if (min_size < 2) {
    throw InputError(
        fmt::format("min_cluster_size must be 2 or more, not {}", min_size));
  }
  const std::int64_t rows = points.rows();
  const Context& context = points.context();
  if (min_samples > points.size() || points.size() < 2) {
    HdbscanClusters all;
    Together(context, [&] {
      all = {Eigen::VectorX<std::int64_t>::Constant(rows, -1),
             Eigen::VectorXd::Zero(rows)};
    });
    return all;
  }
  // It has a place for every id, also those of points that have been removed.
  const auto ids_used =
      static_cast<double>(AllReduce(context, points.given_points()));
  RequireMemory(context, kHierarchyBytesPerPoint * ids_used / context.size(),
                "the hierarchy of clusters");
  // Clusters do not depend on the unit, and magnified lengths keep their
  // reciprocals in range.
  SpanningTree tree = Emst(
      internal::Magnify(points, points, {.reports_distances = true}).references,
      {min_samples}, options);
  if (points.in_tree_order()) {
    return internal::ExtractClusters(context, std::move(tree), min_size,
                                     points.owned_ids());
  }
  Eigen::VectorX<std::int64_t> ids;
  Together(context,
           [&] { ids = Unfilled<Eigen::VectorX<std::int64_t>>(rows, 1); });
  const std::int64_t first = ShareOffsets(context, rows)[context.rank()];
  ForEachIndex(context, rows, [&](auto row) { ids[row] = first + row; });
  return internal::ExtractClusters(context, std::move(tree), min_size, ids);
}

HdbscanClusters Hdbscan(const Context& context, const Points& points,
                        const HdbscanParameters& parameters,
                        const KernelOptions& options) {
  return Hdbscan(internal::BuildUnweighted(context, points, options),
                 parameters, options.run);
}

}  // namespace copse
