#include "copse/kernels/emst.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/search_rounds.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

using internal::Branch;
using internal::Slab;

// Collective. The branches in order, with each only once.
SpanningTree InOrder(const Context& context, Slab<Branch> branches) {
  branches = internal::Sorted(context, std::move(branches));
  const Slab<std::int64_t> firsts = internal::Kept(
      context, branches.size(),
      [&](auto i) { return i == 0 || branches[i] != branches[i - 1]; });
  SpanningTree tree;
  Together(context, [&] {
    tree = {Unfilled<Matrix<std::int64_t>>(firsts.size(), 2),
            Unfilled<Eigen::VectorXd>(firsts.size(), 1)};
  });
  ForEachIndex(context, firsts.size(), [&](std::int64_t row) {
    const Branch& branch = branches[firsts[row]];
    tree.edges(row, 0) = branch.low;
    tree.edges(row, 1) = branch.high;
    tree.lengths[row] = branch.length;
  });
  return tree;
}

void CheckEmst(const KdTree& points, std::int64_t min_samples) {
  internal::RequireSameCall(
      "Emst", fmt::format("min_samples = {}", min_samples), points, points);
  internal::RequireNeighborCount("min_samples", min_samples);
  if (min_samples > points.size() && points.size() > 1) {
    throw InputError(
        fmt::format("min_samples is {}, but there are only {} points",
                    min_samples, points.size()));
  }
}

// Collective. All the edges, in no order.
Slab<Branch> BranchesOf(const KdTree& tree, std::int64_t min_samples,
                        const RunOptions& options) {
  std::vector<Slab<Branch>> branches;
  if (tree.size() > 1) {
    internal::ListedEdges edges(tree, min_samples, options);
    internal::Fragments fragments =
        internal::GrowFragments(tree, edges, branches);
    internal::JoinFragments(tree, edges, std::move(fragments), options,
                            branches);
  }
  return internal::EndToEnd(tree.context(), std::move(branches));
}

}  // namespace

SpanningTree Emst(const KdTree& points, const EmstParameters& parameters,
                  const RunOptions& options) {
  CheckEmst(points, parameters.min_samples);
  const auto trees = internal::Magnify(
      points, points, {.reports_distances = true, .orders_neighbors = true});
  SpanningTree found =
      InOrder(points.context(),
              BranchesOf(trees.references, parameters.min_samples, options));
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
