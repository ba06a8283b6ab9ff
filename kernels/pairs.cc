#include "copse/kernels/pairs.h"

#include "copse/kernels/internal/bin_edges.h"
#include "copse/kernels/internal/pairs_rule.h"
#include "copse/kernels/internal/weights.h"

namespace copse {

PairCounts CountPairs(const KdTree& queries, const KdTree& references,
                      const PairParameters& parameters,
                      const RunOptions& options) {
  using internal::PairsRule;
  using internal::WithWeights;
  const std::vector<double>& edges = parameters.edges;
  internal::CheckBinEdges(edges);
  const std::vector<Radius> radii(edges.begin(), edges.end());
  const bool weighted =
      queries.HasColumn(kWeight) || references.HasColumn(kWeight);
  const std::vector<internal::Slot> slots =
      weighted ? Run(PairsRule<internal::Weighted>{{}, radii},
                     WithWeights(queries), WithWeights(references), options)
               : Run(PairsRule<internal::Unweighted>{{}, radii}, queries,
                     references, options);
  const auto bins = std::ssize(edges) - 1;
  PairCounts pairs{Eigen::VectorX<std::int64_t>(bins), Eigen::VectorXd(bins)};
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    const auto& [count, weight] = slots[bin + 1];
    pairs.counts[bin] = count;
    pairs.weighted[bin] = weighted ? weight : static_cast<double>(count);
  }
  return pairs;
}

PairCounts CountPairs(const Context& context, const Points& points,
                      const PairParameters& parameters,
                      const KernelOptions& options) {
  const KdTree tree =
      internal::BuildWeighted(context, points, options.weights, options.tree);
  return CountPairs(tree, tree, parameters, options.run);
}

}  // namespace copse
