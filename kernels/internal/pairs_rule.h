#pragma once

#include <utility>
#include <vector>

#include "copse/kernels/internal/pair_task_rule.h"

namespace copse::internal {

// Counts pairs by distance. Two nodes whose pairs all fall in one bin are
// counted at once, as in Gray and Moore, "'N-Body' Problems in Statistical
// Learning" (NIPS 2000). It is a rule since with weights a formula takes a
// third longer.
template <class Totals>
struct PairsRule : PairTaskRule<PairsRule<Totals>, Totals> {
  using Base = PairTaskRule<PairsRule, Totals>;
  using Base::kByRegion;
  using Base::kWeighs;
  static constexpr bool kAnyMetric = true;

  static constexpr std::int64_t kMixed = -1;
  struct QueryStat {
    double weight = 0;
    std::int64_t region = 0;  // That of all the node's points, or kMixed.
  };
  using ReferenceStat = QueryStat;

  explicit PairsRule(const PairTask& given)
      : Base{given},
        bins(given.bins.edges),
        reach(bins.edges().back()),
        widest_whole(2 * bins.edges()[0]) {
    const std::vector<double>& edges = bins.edges();
    for (std::size_t i = 1; i < edges.size(); ++i)
      widest_whole = Max(widest_whole, edges[i] - edges[i - 1]);
    if (given.weighs_separations) widest_whole = -1;
  }

  DistanceBins bins;
  Radius reach;
  // A wider node is seldom all in one bin, and never all below the first.
  double widest_whole;

  const DistanceBins& HistogramBins() const { return bins; }
  Radius BaseCaseRadius() const { return reach; }

  void LeafStat(const auto& leaf, QueryStat& stat) const {
    for (int i = 0; i < leaf.size(); ++i) {
      if constexpr (kWeighs) stat.weight += leaf[i][kWeight];
      if constexpr (kByRegion) {
        const std::int64_t region = leaf[i][kRegion];
        stat.region = i == 0 || region == stat.region ? region : kMixed;
      }
    }
  }
  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  QueryStat& stat) const {
    stat.weight = left.stat().weight + right.stat().weight;
    stat.region =
        left.stat().region == right.stat().region ? left.stat().region : kMixed;
  }

  template <class Query>
  auto Score(const Query& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    if (reference.high(0) - reference.low(0) > widest_whole) {
      const auto beyond = least >= reach;
      return PruneIf(beyond).OrSummarizeIf(decltype(beyond)(false));
    }
    const auto most = MaxDistance(query, reference);
    const bool is_mixed =
        kByRegion && (reference.stat().region == kMixed ||
                      (!OnLanes<Query> && query.stat().region == kMixed));
    return PruneIf(bins.Excludes(least, most))
        .OrSummarizeIf(!is_mixed && bins.InOneBin(least, most));
  }

  void LeafCase(const auto& query, const auto& leaf, auto& histogram) const {
    const auto weigh = Base::WeigherOf(query);
    const auto add_all = [&](auto histogram_of) {
      ForEachPair(query, leaf, [&](const auto& pair) {
        weigh(histogram_of(pair.reference), pair.reference, pair.distance,
              [&](auto& to, const auto&... weight) {
                to.Add(pair.distance, weight...);
              });
      });
    };
    if constexpr (kByRegion) {
      const auto from = histogram.From(query[kRegion]);
      const std::int64_t first = leaf[0][kRegion];
      std::int64_t differences = 0;
      for (int i = 0; i < leaf.size(); ++i)
        differences |= leaf[i][kRegion] ^ first;
      if (differences == 0)
        return add_all([to = from.To(first)](const auto& /*point*/)
                           -> const auto& { return to; });
      add_all([&](const auto& point) { return from.To(point[kRegion]); });
    } else {
      add_all([&](const auto& /*point*/) -> auto& { return histogram; });
    }
  }

  template <class Query>
  void Summarize(const Query& query, const auto& reference,
                 auto& histogram) const {
    const auto add = [&](auto&& to) {
      const auto distance = MinDistance(query, reference);
      const std::int64_t pairs =
          (OnLanes<Query> ? 1 : query.size()) * reference.size();
      if constexpr (!kWeighs) {
        to.AddMany(pairs, distance);
      } else if constexpr (OnLanes<Query>) {
        to.AddMany(pairs, distance, query[kWeight] * reference.stat().weight);
      } else {
        to.AddMany(pairs, distance,
                   query.stat().weight * reference.stat().weight);
      }
    };
    if constexpr (!kByRegion) {
      add(histogram);
    } else if constexpr (OnLanes<Query>) {
      add(histogram.From(query[kRegion]).To(reference.stat().region));
    } else {
      add(histogram.From(query.stat().region).To(reference.stat().region));
    }
  }

  void SummarizeNodes(const auto& query, const auto& reference,
                      auto& histogram) const {
    Summarize(query, reference, histogram);
  }
};

}  // namespace copse::internal
