#include "copse/kernels/emst.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "copse/framework/components.h"
#include "copse/kernels/internal/boruvka_rule.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/sorted_edges.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

using internal::Branch;

void CheckEmst(const KdTree& points, std::int64_t min_samples) {
  constexpr std::int64_t kMaxSamples = 1'000'000;
  internal::RequireSameCall(
      "Emst", fmt::format("min_samples = {}", min_samples), points, points);
  if (min_samples < 1 || min_samples > kMaxSamples) {
    throw InputError(fmt::format("min_samples must be from 1 to {}, not {}",
                                 kMaxSamples, min_samples));
  }
  if (min_samples > points.size() && points.size() > 1) {
    throw InputError(
        fmt::format("min_samples is {}, but there are only {} points",
                    min_samples, points.size()));
  }
  if (points.space().on_sphere()) {
    throw InputError("a spanning tree cannot be built on the sphere");
  }
}

// An edge that two components choose may be there twice, on two ranks.
template <class Rule>
std::vector<Branch> Boruvka(KdTree tree, const RunOptions& options) {
  const Context& context = tree.context();
  Components components(context, tree.owned_points());
  std::vector<Branch> branches;
  Together(context, [&] { branches.reserve(tree.owned_points()); });
  while (true) {
    const Eigen::VectorX<std::int64_t> labels = components.Labels();
    if (AllReduce(context, labels.any() ? 1 : 0) == 0) return branches;
    tree.SetOwnedValues(internal::kComponent, labels);
    const std::vector<Edge> lightest = Run(Rule(), tree, tree, options);
    Together(context, [&] {
      for (const Edge& edge : lightest) {
        if (!components.Join(edge.query_position, edge.reference_position))
          continue;
        const auto [low, high] = std::minmax(edge.query_id, edge.reference_id);
        branches.push_back({edge.length, low, high});
      }
    });
  }
}

}  // namespace

SpanningTree Emst(const KdTree& points, const EmstParameters& parameters,
                  const RunOptions& options) {
  CheckEmst(points, parameters.min_samples);
  const auto trees = internal::Magnify(
      points, points, {.reports_distances = true, .orders_neighbors = true});
  KdTree tree = trees.references;
  const bool mutual = parameters.min_samples > 1;
  if (mutual) {
    const internal::CoreDistanceRule rule{parameters.min_samples - 1};
    tree.SetOwnedValues(internal::kCoreDistance,
                        RunInTreeOrder(rule, tree, tree, options));
  }
  const std::vector<Branch> branches = internal::SortOverRanks(
      tree.context(),
      mutual ? Boruvka<internal::BoruvkaRule<true>>(tree, options)
             : Boruvka<internal::BoruvkaRule<false>>(tree, options));
  const std::int64_t count = std::ssize(branches);
  SpanningTree found;
  Together(tree.context(), [&] {
    found = {Filled<Matrix<std::int64_t>>(count, 2, 0),
             Filled<Eigen::VectorXd>(count, 1, 0)};
  });
  for (std::int64_t row = 0; row < count; ++row) {
    found.edges(row, 0) = branches[row].low;
    found.edges(row, 1) = branches[row].high;
    found.lengths[row] = branches[row].length;
  }
  trees.UnscaleDistances(found.lengths);
  return found;
}

SpanningTree Emst(const Context& context, const Points& points,
                  const EmstParameters& parameters,
                  const KernelOptions& options) {
  return Emst(internal::BuildUnweighted(context, points, options), parameters,
              options.run);
}

}  // namespace copse
