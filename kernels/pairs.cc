#include "copse/kernels/pairs.h"

#include <fmt/core.h>

#include "copse/kernels/internal/pairs_rule.h"
#include "copse/kernels/internal/weights.h"

namespace copse {

void CheckBinEdges(const std::vector<double>& edges) {
  if (edges.size() < 2 || std::ssize(edges) > kMaxBins + 1) {
    throw InputError(
        fmt::format("there must be 1 to {} bins, with an edge more, but there "
                    "are {} edges",
                    kMaxBins, edges.size()));
  }
  if (!(edges[0] >= 0)) {
    throw InputError(
        fmt::format("the bins' edges must be 0 or more, not {}", edges[0]));
  }
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i] > edges[i - 1]) continue;
    throw InputError(fmt::format("the bins' edges must rise, but {} follows {}",
                                 edges[i], edges[i - 1]));
  }
}

PairCounts CountPairs(const KdTree& queries, const KdTree& references,
                      const std::vector<double>& edges,
                      const RunOptions& options) {
  using internal::PairsRule;
  using internal::WithWeights;
  CheckBinEdges(edges);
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
                      const std::vector<double>& edges,
                      const KernelOptions& options) {
  const KdTree tree =
      internal::BuildWeighted(context, points, options.weights, options.tree);
  return CountPairs(tree, tree, edges, options.run);
}

}  // namespace copse
