#pragma once

#include <utility>
#include <vector>

#include "copse/framework/run.h"
#include "copse/kernels/options.h"

namespace copse::internal {

// Weighs pairs by distance. Two nodes whose pairs all fall in one bin are
// counted at once, as in Gray and Moore, "'N-Body' Problems in Statistical
// Learning" (NIPS 2000). It is a rule since the same as a formula takes a third
// longer.
struct WeightedPairsRule {
  using Result = WeightedHistogram;
  using QueryColumns = Columns<kWeight>;
  using ReferenceColumns = Columns<kWeight>;
  using QueryStat = double;
  using ReferenceStat = double;
  static constexpr bool kSymmetric = true;

  explicit WeightedPairsRule(DistanceBins given)
      : bins(std::move(given)),
        reach(bins.edges().back()),
        widest_whole(2 * bins.edges()[0]) {
    const std::vector<double>& edges = bins.edges();
    for (std::size_t i = 1; i < edges.size(); ++i)
      widest_whole = Max(widest_whole, edges[i] - edges[i - 1]);
  }

  DistanceBins bins;
  Radius reach;
  // A wider node is seldom all in one bin, and never all below the first.
  double widest_whole;

  const DistanceBins& HistogramBins() const { return bins; }
  const std::vector<double>& Parameters() const { return bins.edges(); }
  static WeightedPairsRule FromParameters(std::vector<double> edges) {
    return WeightedPairsRule(DistanceBins(std::move(edges)));
  }

  void LeafStat(const auto& leaf, double& weight) const {
    for (int i = 0; i < leaf.size(); ++i) weight += leaf[i][kWeight];
  }
  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  double& weight) const {
    weight = left.stat() + right.stat();
  }

  auto Score(const auto& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    if (reference.high(0) - reference.low(0) > widest_whole) {
      const auto beyond = least >= reach;
      return PruneIf(beyond).OrSummarizeIf(decltype(beyond)(false));
    }
    const auto most = MaxDistance(query, reference);
    return PruneIf(bins.Excludes(least, most))
        .OrSummarizeIf(bins.InOneBin(least, most));
  }

  void BaseCase(const auto& pair, auto& histogram) const {
    histogram.Add(pair.distance, pair.query[kWeight] * pair.reference[kWeight]);
  }

  void Summarize(const auto& query, const auto& reference,
                 auto& histogram) const {
    histogram.AddMany(reference.size(), MinDistance(query, reference),
                      query[kWeight] * reference.stat());
  }

  void SummarizeNodes(const auto& query, const auto& reference,
                      auto& histogram) const {
    histogram.AddMany(query.size() * reference.size(),
                      MinDistance(query, reference),
                      query.stat() * reference.stat());
  }
};

}  // namespace copse::internal
