#include "copse/kernels/fof.h"

#include <fmt/format.h>

#include <limits>

#include "copse/kernels/internal/centers.h"
#include "copse/kernels/internal/clusters.h"
#include "copse/kernels/internal/group_fold.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

// For each owned point, the lowest position in its group.
Eigen::VectorX<std::int64_t> LinkFriends(const KdTree& points, double length,
                                         const RunOptions& options) {
  const auto trees = internal::Magnify(points, points, {.length = length});
  return trees.PairsWithin(length, options, /*in_tree_order=*/true).Link();
}

}  // namespace

FofGroups Fof(const KdTree& points, const FofParameters& parameters,
              const RunOptions& options) {
  using Counts = Eigen::VectorX<std::int64_t>;
  internal::RequireSameCall(
      "Fof",
      fmt::format("link_length = {}, min_size = {}", parameters.link_length,
                  parameters.min_size),
      points, points);
  internal::RequireLength("link_length", parameters.link_length);
  if (parameters.min_size < 1) {
    throw InputError(
        fmt::format("min_size must be 1 or more, not {}", parameters.min_size));
  }
  const bool weighted = points.HasColumn(kWeight);
  if (weighted) internal::WithWeights(points);
  const Context& context = points.context();
  const Groups groups(context,
                      LinkFriends(points, parameters.link_length, options),
                      points.owned_points());

  const auto sizes = internal::FoldGroups<Counts>(
      points, groups, 1, [](auto /*point*/, int /*column*/) { return 1; });
  const double* weights =
      weighted ? points.owned_values(kWeight).data() : nullptr;
  const auto masses =
      weighted
          ? internal::FoldGroups<Eigen::VectorXd>(
                points, groups, 1,
                [=](auto point, int /*column*/) { return weights[point]; })
          : internal::Evaluated<Eigen::VectorXd>(context, sizes.cast<double>());
  Together(context, [&] {
    if (!weighted || internal::AllFinite(context, masses)) return;
    throw InputError(
        "a group's mass is beyond 1e308, the limit of doubles: use a larger "
        "unit of mass");
  });
  // A fold starts from 0, so it seeks the greatest of the ids' complements.
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  Counts lowest = internal::FoldGroups<Counts>(
      points, groups, 1,
      [ids = points.owned_ids().data()](auto point, int /*column*/) {
        return kMost - ids[point];
      },
      [](auto a, auto b) { return Max(a, b); });
  internal::Assign(context, lowest, (kMost - lowest.array()).matrix());
  const Matrix<double> centers =
      internal::CentersOf(points, groups, lowest, masses);

  internal::Assign(context, lowest,
                   (sizes.array() >= parameters.min_size).select(lowest, -1));
  internal::ClusterNumbers numbers(points, groups, lowest);
  Counts labels = numbers.Labels(points, groups);
  // A group's home speaks for it.
  numbers.of_group.tail(groups.size() - groups.home_size()).fill(-1);
  const auto in_order = [&](const auto& values) {
    return PlaceRows(context, values, numbers.of_group, numbers.given_here);
  };
  FofGroups found{std::move(labels), in_order(sizes), {}, in_order(centers)};
  found.masses = weighted ? in_order(masses)
                          : internal::Evaluated<Eigen::VectorXd>(
                                context, found.sizes.cast<double>());
  return found;
}

FofGroups Fof(const Context& context, const Points& points,
              const FofParameters& parameters, const KernelOptions& options) {
  return Fof(internal::BuildWeighted(context, points, options), parameters,
             options.run);
}

double MeanSpacing(const KdTree& points) {
  const std::vector<double> sides = points.space().sides();
  if (sides.empty() || std::ranges::min(sides) == 0)
    throw InputError("a mean separation needs a box with every axis periodic");
  // The extra digits make it exact for a lattice.
  long double logarithm =
      -std::log(static_cast<long double>(Max(points.size(), 1)));
  for (const long double side : sides) logarithm += std::log(side);
  return static_cast<double>(std::exp(logarithm / points.dimensions()));
}

}  // namespace copse
