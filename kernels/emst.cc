#include "copse/kernels/emst.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "copse/framework/components.h"
#include "copse/kernels/internal/boruvka_rule.h"
#include "copse/kernels/internal/core_distances.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/slab_sort.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

using internal::Slab;

struct Branch {
  auto operator<=>(const Branch&) const = default;
  // A length is never negative, so its bits are in its order.
  internal::SortKey key() const {
    return internal::SortKey(std::bit_cast<std::uint64_t>(length)) << 64 | low;
  }

  double length;
  std::int64_t low;
  std::int64_t high;
};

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
  if (min_samples < 1 || min_samples > internal::kMaxNeighbors) {
    throw InputError(fmt::format("min_samples must be from 1 to {}, not {}",
                                 internal::kMaxNeighbors, min_samples));
  }
  if (min_samples > points.size() && points.size() > 1) {
    throw InputError(
        fmt::format("min_samples is {}, but there are only {} points",
                    min_samples, points.size()));
  }
}

// For each owned point, the square of its core distance.
Eigen::VectorXd CoreSquares(const KdTree& tree, std::int64_t min_samples,
                            const RunOptions& options) {
  Eigen::VectorXd cores = internal::CoreDistances(tree, min_samples, options);
  const bool on_sphere = tree.space().on_sphere();
  ForEachIndex(tree.context(), cores.size(), [&](std::int64_t i) {
    cores[i] = on_sphere ? Min(Radius(cores[i]).squared(true), 4.0)
                         : cores[i] * cores[i];
  });
  return cores;
}

// An edge that two components choose may be there twice, on two ranks.
template <class Rule>
std::vector<Slab<Branch>> Boruvka(KdTree tree, const RunOptions& options) {
  const Context& context = tree.context();
  Components components(context, tree.owned_points());
  std::vector<Slab<Branch>> rounds;
  while (true) {
    {
      const Eigen::VectorX<std::int64_t> labels = components.Labels();
      if (AllReduce(context, internal::CountOf(context, labels.array() > 0)) ==
          0)
        return rounds;
      tree.SetOwnedValues(internal::kComponent, labels);
    }
    const std::vector<Edge> lightest = Run(Rule(), tree, tree, options);
    const auto joins = [&](std::int64_t i) {
      return components.Join(lightest[i].query_position,
                             lightest[i].reference_position);
    };
    rounds.push_back(
        internal::Kept(context, std::ssize(lightest), joins, [&](auto i) {
          const Edge& edge = lightest[i];
          const auto [low, high] =
              std::minmax(edge.query_id, edge.reference_id);
          return Branch{edge.length, low, high};
        }));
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
    tree.SetOwnedValues(internal::kCoreSquare,
                        CoreSquares(tree, parameters.min_samples, options));
  }
  const Context& context = tree.context();
  SpanningTree found = InOrder(
      context,
      internal::EndToEnd(
          context, mutual
                       ? Boruvka<internal::BoruvkaRule<true>>(tree, options)
                       : Boruvka<internal::BoruvkaRule<false>>(tree, options)));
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
