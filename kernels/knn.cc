#include "copse/kernels/knn.h"

#include <fmt/format.h>

#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {

Neighbors Knn(const KdTree& queries, const KdTree& references,
              const KnnParameters& parameters, const RunOptions& options) {
  const auto& [k, max_distance] = parameters;
  internal::RequireSameCall(
      "Knn",
      fmt::format("k = {}, max_distance = {}", k,
                  max_distance ? fmt::to_string(*max_distance) : "none"),
      queries, references);
  internal::RequireNeighborCount("k", k);
  const std::int64_t candidates =
      references.size() - (queries == references ? 1 : 0);
  if (k > candidates && queries.size() > 0 && !max_distance) {
    throw InputError(fmt::format(
        "k is {}, but a point has only {} others to choose from: lower k, or "
        "give a maximum distance to have the rest filled with -1",
        k, candidates));
  }
  const double longest = max_distance.value_or(kInfinity);
  internal::RequireLength("max_distance", longest);
  // These are the same trees, unless they must be rescaled to keep squares from
  // underflowing.
  const auto trees = internal::Magnify(
      queries, references,
      {.length = longest, .reports_distances = true, .orders_neighbors = true});
  Neighbors nearest =
      trees.PairsWithin(longest, options).Smallest(k, [](const auto& pair) {
        return pair.distance;
      });
  trees.UnscaleDistances(nearest.distances);
  return nearest;
}

Neighbors Knn(const Context& context, const Points& points,
              const KnnParameters& parameters, const KernelOptions& options) {
  const KdTree tree = internal::BuildUnweighted(context, points, options);
  return Knn(tree, tree, parameters, options.run);
}

Neighbors Knn(const Context& context, const Points& queries,
              const Points& references, const KnnParameters& parameters,
              const KernelOptions& options) {
  const auto [first, second] = internal::BuildBoth(
      context, queries, references, options, internal::Weighable::kNeither);
  return Knn(first, second, parameters, options.run);
}

}  // namespace copse
