#include "copse/kernels/hdbscan.h"

#include <fmt/format.h>

#include <utility>

#include "copse/kernels/emst.h"
#include "copse/kernels/internal/condense.h"
#include "copse/kernels/internal/core_distances.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/select_clusters.h"
#include "copse/kernels/internal/weights.h"
#include "copse/kernels/knn.h"

namespace copse {
namespace {

using internal::Departure;
using internal::Slab;
using internal::VectorOf;

constexpr double kHierarchyBytesPerPoint = 200;

Slab<Departure> InNoCluster(const Context& context, std::int64_t rows) {
  return internal::Made(context, rows, [](auto /*i*/) {
    return Departure{internal::kNobody, kInfinity};
  });
}

internal::Hierarchy FindHierarchy(const KdTree& points, std::int64_t min_size,
                                  std::int64_t min_samples,
                                  const RunOptions& options) {
  const std::int64_t rows = points.rows();
  const Context& context = points.context();
  if (min_samples > points.size() || points.size() < 2)
    return {{context, 0}, InNoCluster(context, rows)};
  // It has a place for every id, also those of points that have been removed.
  const auto ids_used =
      static_cast<double>(AllReduce(context, points.given_points()));
  RequireMemory(context, kHierarchyBytesPerPoint * ids_used / context.size(),
                "the hierarchy of clusters");
  // Clusters do not depend on the unit, and magnified lengths keep their
  // reciprocals in range.
  const auto trees =
      internal::Magnify(points, points, {.reports_distances = true});
  internal::MergeTree merges = internal::BuildMergeTree(
      context, Emst(trees.references, {min_samples}, options));
  const std::int64_t first = ShareOffsets(context, rows)[context.rank()];
  const auto owned = points.owned_ids();
  internal::Hierarchy found = internal::Condense(
      context, std::move(merges), std::min(min_size, points.size()),
      VectorOf(context, rows, [&](auto row) {
        return points.in_tree_order() ? owned[row] : first + row;
      }));
  found.factor = trees.factor;
  found.root_is_large = points.size() >= min_size;
  return found;
}

void CheckSelection(const Context& context, const HdbscanSelection& selection) {
  RequireSame(context, "HdbscanHierarchy",
              fmt::format("method = {}, epsilon = {}, single cluster = {}",
                          static_cast<int>(selection.method), selection.epsilon,
                          selection.allow_single_cluster));
  internal::RequireLength("the selection's epsilon", selection.epsilon);
}

}  // namespace

HdbscanHierarchy::HdbscanHierarchy(const KdTree& points,
                                   const HdbscanParameters& parameters,
                                   const RunOptions& options)
    : points_(points),
      min_samples_(
          parameters.min_samples.value_or(parameters.min_cluster_size)) {
  const std::int64_t min_size = parameters.min_cluster_size;
  internal::RequireSameCall(
      "Hdbscan",
      fmt::format("min_cluster_size = {}, min_samples = {}", min_size,
                  min_samples_),
      points, points);
  if (min_size < 2) {
    throw InputError(
        fmt::format("min_cluster_size must be 2 or more, not {}", min_size));
  }
  hierarchy_ = std::make_shared<internal::Hierarchy>(
      FindHierarchy(points, min_size, min_samples_, options));
}

HdbscanClusters HdbscanHierarchy::Clusters(
    const HdbscanSelection& selection) const {
  CheckSelection(points_.context(), selection);
  return internal::LabelDepartures(points_.context(), *hierarchy_, selection,
                                   hierarchy_->departures);
}

Eigen::VectorXd HdbscanHierarchy::OutlierScores() const {
  const Context& context = points_.context();
  const auto& clusters = hierarchy_->clusters;
  const Slab<Departure>& departures = hierarchy_->departures;
  Eigen::VectorXd scores = LookUpRows(
      context,
      VectorOf(context, clusters.size(),
               [&](auto i) { return clusters[i].cluster.deepest_end; }),
      VectorOf(context, departures.size(),
               [&](auto i) { return departures[i].cluster; }),
      kInfinity);
  ForEachIndex(context, scores.size(), [&](auto i) {
    const double length = departures[i].length;
    scores[i] = scores[i] == length ? 0 : 1 - scores[i] / length;
  });
  return scores;
}

// A query joins the neighbour that is nearest by mutual reachability. The
// package's min_samples is one less than ours. It looks among twice so many
// neighbours, and here counts each of them in its own core distance.
HdbscanClusters HdbscanHierarchy::Predict(const KdTree& queries,
                                          const HdbscanSelection& selection,
                                          const RunOptions& options) const {
  const Context& context = points_.context();
  CheckSelection(context, selection);
  if (queries == points_)
    throw InputError("new points need a tree of their own");
  Slab<Departure> joins = InNoCluster(context, queries.rows());
  if (AllReduce(context, hierarchy_->clusters.size()) > 0) {
    const std::int64_t k =
        std::clamp(std::min(2 * (min_samples_ - 1), internal::kMaxNeighbors),
                   min_samples_, points_.size());
    const Neighbors nearest = Knn(queries, points_, {k}, options);
    const auto trees =
        internal::Magnify(points_, points_, {.reports_distances = true});
    Eigen::VectorXd own_cores =
        internal::CoreDistances(trees.references, min_samples_ - 1, options);
    trees.UnscaleDistances(own_cores);
    const Eigen::VectorXd cores = LookUpRows(
        context, internal::ById(points_.InTreeOrder(), std::move(own_cores)),
        internal::Flat(nearest.indices));
    const auto partners = VectorOf(context, joins.size(), [&](auto i) {
      std::int64_t partner = internal::kNobody;
      for (std::int64_t place = 0; place < k; ++place) {
        const double length =
            hierarchy_->factor *
            std::max({cores[i * k + place], nearest.distances(i, place),
                      nearest.distances(i, min_samples_ - 1)});
        if (!(length < joins[i].length)) continue;
        joins[i].length = length;
        partner = nearest.indices(i, place);
      }
      return partner;
    });
    const auto clusters = LookUpRows(
        context, internal::ById(points_, Condensed().point_clusters), partners);
    ForEachIndex(context, joins.size(),
                 [&](auto i) { joins[i].cluster = clusters[i]; });
  }
  return internal::LabelDepartures(context, *hierarchy_, selection, joins);
}

CondensedTree HdbscanHierarchy::Condensed() const {
  const auto each = [&](const auto& items, auto value) {
    return VectorOf(points_.context(), items.size(),
                    [&](auto i) { return value(items[i]); });
  };
  const auto& clusters = hierarchy_->clusters;
  const auto& points = hierarchy_->departures;
  const double factor = hierarchy_->factor;
  return {
      each(clusters, [](const auto& born) { return born.parent; }),
      each(clusters, [=](const auto& born) { return factor / born.born_at; }),
      each(clusters, [](const auto& born) { return born.cluster.size; }),
      each(points, [](const auto& point) { return point.cluster; }),
      each(points, [=](const auto& point) { return factor / point.length; })};
}

HdbscanClusters Hdbscan(const KdTree& points,
                        const HdbscanParameters& parameters,
                        const RunOptions& options) {
  return HdbscanHierarchy(points, parameters, options).Clusters();
}

HdbscanClusters Hdbscan(const Context& context, const Points& points,
                        const HdbscanParameters& parameters,
                        const KernelOptions& options) {
  return Hdbscan(internal::BuildUnweighted(context, points, options),
                 parameters, options.run);
}

}  // namespace copse
