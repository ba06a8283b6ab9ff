#pragma once

#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "copse/framework/run.h"
#include "copse/kernels/internal/pair_counting.h"
#include "copse/kernels/regions.h"

namespace copse::internal {

// What the rules for pair counts share. `Totals` is a kind of histogram.
template <class Rule, class Totals>
struct PairTaskRule {
  static constexpr bool kWeighs =
      std::is_same_v<Totals, WeightedHistogram> ||
      std::is_same_v<Totals, ByRegion<WeightedHistogram>>;
  static constexpr bool kByRegion = !std::is_same_v<Totals, Histogram> &&
                                    !std::is_same_v<Totals, WeightedHistogram>;

  using Result = Totals;
  using QueryColumns = std::conditional_t<
      kByRegion,
      std::conditional_t<kWeighs, Columns<kWeight, kRegion>, Columns<kRegion>>,
      std::conditional_t<kWeighs, Columns<kWeight>, Columns<>>>;
  using ReferenceColumns = QueryColumns;
  static constexpr bool kSymmetric = true;

  std::int64_t RegionCount() const { return task.regions; }
  std::vector<double> Parameters() const { return task.Packed(); }
  static Rule FromParameters(const std::vector<double>& packed) {
    return Rule(PairTask::Unpacked(packed));
  }

  // Gives a function of (reference, separation, add) for a block's pairs, which
  // holds what they share. It calls add(histogram, weight) with the histogram
  // of the pairs' regions, if there are any, and with their weight, if they
  // have one. `separation` is that of the first axis.
  auto CounterOf(const auto& query, auto& histogram) const {
    const auto weigh = WeigherOf(query);
    if constexpr (kByRegion) {
      return [weigh, from = histogram.From(query[kRegion])](
                 const auto& reference, const auto& separation, auto add) {
        weigh(from.To(reference[kRegion]), reference, separation, add);
      };
    } else {
      return [weigh, &histogram](const auto& reference, const auto& separation,
                                 auto add) {
        weigh(histogram, reference, separation, add);
      };
    }
  }

  auto WeigherOf(const auto& query) const {
    if constexpr (kWeighs) {
      return [ours = query[kWeight], by_separation = task.weighs_separations](
                 auto&& to, const auto& reference, const auto& separation,
                 auto add) {
        Reals weight = ours * reference[kWeight];
        if (!kByRegion && by_separation) [[unlikely]] {
          weight *= separation.value();
        }
        add(to, weight);
      };
    } else {
      return [](auto&& to, const auto& /*reference*/,
                const auto& /*separation*/, auto add) { add(to); };
    }
  }

  PairTask task;
};

// Each pair that crosses is in the rows of two regions.
inline CountedPairs AsCounted(RegionTotals totals) {
  const auto& [inside, crossing] = totals;
  PairCounts all{
      inside.counts.colwise().sum() + crossing.counts.colwise().sum() / 2,
      inside.weighted.colwise().sum() + crossing.weighted.colwise().sum() / 2};
  return {std::move(all), std::move(totals)};
}

inline CountedPairs AsCounted(const BinTotals& totals) {
  return {{totals.counts.reshaped<Eigen::RowMajor>(),
           totals.weighted.reshaped<Eigen::RowMajor>()}};
}

// Collective.
template <class Rule>
CountedPairs RunPairTask(const KdTree& queries, const KdTree& references,
                         const PairTask& task, const RunOptions& options) {
  std::optional<Rule> rule;
  Together(queries.context(), [&] { rule.emplace(task); });
  return AsCounted(Run(rule.value(), queries, references, options));
}

}  // namespace copse::internal
