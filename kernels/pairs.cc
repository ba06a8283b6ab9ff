#include "copse/kernels/pairs.h"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "copse/kernels/internal/bin_edges.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/pairs_rule.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

PairCounts CountInBins(const KdTree& queries, const KdTree& references,
                       std::vector<double> edges, bool weighted,
                       const RunOptions& options) {
  // No distance is below an edge of 0, however it is rounded.
  const auto trees = internal::Magnify(queries, references,
                                       {.length = edges[edges[0] > 0 ? 0 : 1]});
  for (double& edge : edges) edge *= trees.factor;
  BinTotals totals;
  if (weighted) {
    std::optional<DistanceBins> bins;
    Together(queries.context(), [&] { bins.emplace(std::move(edges)); });
    totals = Run(internal::WeightedPairsRule(*bins), trees.queries,
                 trees.references, options);
  } else {
    totals = trees.Pairs(options).Histogram(
        Axis([](const auto& pair) { return pair.distance; }, std::move(edges)));
  }
  return {totals.counts, totals.weights};
}

double HeaviestOf(const KdTree& tree) {
  return internal::MagnitudesOf(tree.context(), tree.owned_values(kWeight))
      .largest;
}

PairCounts WeighInBins(const KdTree& queries, const KdTree& references,
                       const std::vector<double>& edges,
                       const RunOptions& options) {
  const bool one_set = queries == references;
  // The engine then visits each pair both ways round.
  const bool sides_differ =
      one_set &&
      AllReduce(
          queries.context(),
          internal::CountOf(queries.context(),
                            queries.owned_values(kWeight).array() !=
                                references.owned_values(kWeight).array())) > 0;
  PairCounts pairs =
      CountInBins(one_set && !sides_differ ? references : queries, references,
                  edges, true, options);
  if (sides_differ) {
    pairs.counts /= 2;
    pairs.weighted /= 2;
  }

  const double ours = HeaviestOf(queries);
  const double theirs = HeaviestOf(references);
  const bool underflows = ours > 0 && theirs > 0 && ours * theirs < 1e-305;
  if (pairs.weighted.allFinite() &&
      (!underflows || pairs.counts.maxCoeff() == 0))
    return pairs;
  throw InputError(fmt::format(
      "the products of weights of up to {} and {} leave the range of doubles: "
      "scale the weights to be nearer 1",
      ours, theirs));
}

}  // namespace

PairCounts CountPairs(const KdTree& queries, const KdTree& references,
                      const PairParameters& parameters,
                      const RunOptions& options) {
  using internal::WithWeights;
  const std::vector<double>& edges = parameters.edges;
  internal::RequireSameCall("CountPairs", internal::DescribeBinEdges(edges),
                            queries, references);
  internal::CheckBinEdges(edges);
  const bool weighted =
      queries.HasColumn(kWeight) || references.HasColumn(kWeight);
  return weighted ? WeighInBins(WithWeights(queries), WithWeights(references),
                                edges, options)
                  : CountInBins(queries, references, edges, false, options);
}

PairCounts CountPairs(const Context& context, const Points& points,
                      const PairParameters& parameters,
                      const KernelOptions& options) {
  const KdTree tree = internal::BuildWeighted(context, points, options);
  return CountPairs(tree, tree, parameters, options.run);
}

PairCounts CountPairs(const Context& context, const Points& queries,
                      const Points& references,
                      const PairParameters& parameters,
                      const KernelOptions& options) {
  const auto [first, second] = internal::BuildBoth(
      context, queries, references, options, internal::Weighable::kBoth);
  return CountPairs(first, second, parameters, options.run);
}

}  // namespace copse
