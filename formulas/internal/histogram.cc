#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "copse/formulas/internal/derivation.h"

namespace copse::internal {
namespace {

constexpr int kMostAxes = 8;

// Two nodes whose pairs all fall in one bin are counted at once, as in Gray and
// Moore, "'N-Body' Problems in Statistical Learning" (NIPS 2000).
//
// On a ReachBasis, the one axis is the distance, and there is no condition.
template <class Totals, class Basis>
struct HistogramRule : FormulaRule<HistogramRule<Totals, Basis>, Basis> {
  using Base = FormulaRule<HistogramRule, Basis>;
  using Base::filter;
  using Base::kRunsPrograms;
  using Result = Totals;
  static constexpr bool kSymmetric = true;

  const std::vector<Bins>& HistogramBins() const { return bins; }

  template <class Query>
  auto Score(const Query& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    auto is_pruned = filter.Prunes(query, reference, least);
    auto is_whole = decltype(is_pruned)(false);
    if (reference.high(0) - reference.low(0) <= widest_whole) {
      const auto most = MaxDistance(query, reference);
      is_whole = filter.Summarizes(query, reference, most, is_pruned);
      if (!kRunsPrograms || distance_axis >= 0) {
        const Bins& squares = bins[distance_axis];
        is_pruned =
            is_pruned || squares.Excludes(least.squared(), most.squared());
        is_whole =
            is_whole && squares.InOneBin(least.squared(), most.squared());
      }
      if constexpr (kRunsPrograms) {
        if (std::ssize(bins) > CountIf(distance_axis >= 0) &&
            Any(is_whole && !is_pruned))
          is_whole = is_whole && AreInOneBin(query, reference);
      }
    }
    return PruneIf(is_pruned).OrSummarizeIf(is_whole);
  }

  template <class Query>
  auto AreInOneBin(const Query& query, const auto& reference) const {
    const Outputs ends = bounds.Run(query, reference);
    const auto on_axis = [&](int axis) {
      return bins[axis].InOneBin(AsSeenBy<Query>(ends[2 * axis]),
                                 AsSeenBy<Query>(ends[2 * axis + 1]));
    };
    auto on_all = on_axis(0);
    for (int axis = 1; axis < std::ssize(bins); ++axis)
      on_all = on_all && on_axis(axis);
    return on_all;
  }

  void LeafCase(const auto& query, const auto& leaf, auto& histogram) const {
    if constexpr (!kRunsPrograms) {
      ForEachPair(query, leaf,
                  [&](const auto& pair) { histogram.Add(pair.distance); });
    } else {
      filter.ForEachBatch(query, leaf, values,
                          [&](const PairBatch& batch, Outputs outputs) {
                            AddBatch(batch, outputs, histogram);
                          });
    }
  }

  void AddBatch(const PairBatch& batch, Outputs outputs,
                auto& histogram) const {
    const auto add_all = [&](const auto... entries) {
      for (int i = 0; i < batch.size; ++i)
        histogram.AddIf(batch.LanesOf(i), entries[i]...);
    };
    const int count = values.outputs();
    if (count == 1) return add_all(outputs[0]);
    if (count == 2) return add_all(outputs[0], outputs[1]);
    if (count == 3) return add_all(outputs[0], outputs[1], outputs[2]);
    for (int i = 0; i < batch.size; ++i)
      histogram.AddIf(batch.LanesOf(i), std::span<const Reals>(
                                            EntryOf(outputs, i).data(), count));
  }

  std::array<Reals, kMostAxes + 1> EntryOf(Outputs outputs, int i) const {
    std::array<Reals, kMostAxes + 1> entry;
    for (int j = 0; j < values.outputs(); ++j) entry[j] = outputs[j][i];
    return entry;
  }

  void Summarize(const auto& query, const auto& reference,
                 auto& histogram) const {
    AddAll(query, reference, reference.size(), histogram);
  }

  void SummarizeNodes(const auto& query, const auto& reference,
                      auto& histogram) const {
    AddAll(query, reference, query.size() * reference.size(), histogram);
  }

  void AddAll(const auto& query, const auto& reference, std::int64_t pairs,
              auto& histogram) const {
    if constexpr (!kRunsPrograms) {
      histogram.AddMany(pairs, MinDistance(query, reference));
    } else {
      const auto entry = EntryOf(summary.Run(query, reference), 0);
      histogram.AddMany(pairs,
                        std::span<const Reals>(entry.data(), values.outputs()));
    }
  }

  auto OwnFields() {
    return std::tie(edges, values, bounds, summary, distance_axis,
                    widest_whole);
  }
  void Prepare() {
    Base::Prepare();
    bins = std::vector<Bins>(edges.begin(), edges.end());
  }

  // An axis of the distance has become one of its square.
  std::vector<std::vector<double>> edges{};
  std::vector<Bins> bins{};  // `Prepare` makes them from the edges.
  PairProgram values{};      // One for each axis, and then any weight.
  BoundProgram bounds{};     // The low and the high end on each axis.
  BoundProgram summary{};  // A value on each axis, and then the sum of weights.
  int distance_axis = -1;
  // A wider node is seldom all in one bin, and never all below the first.
  double widest_whole = kInfinity;
};

double WidestWhole(const std::vector<double>& squares) {
  const auto length = [](double square) { return std::sqrt(Max(square, 0)); };
  double widest = 2 * length(squares[0]);
  for (std::size_t i = 1; i < squares.size(); ++i)
    widest = Max(length(squares[i]) - length(squares[i - 1]), widest);
  return widest;
}

// Checks the edges. A resolved value that is the distance becomes its square,
// and gets the edges that give the same bins.
std::vector<double> EdgesFor(Formula& value, std::vector<double> edges,
                             const Derivation& derivation) {
  const Bins checked(edges);
  if (!AreSame(value, derivation.distance())) return edges;
  value = Input(Operation::kSquaredDistance);
  for (double& edge : edges) edge = Max(edge, 0);
  return DistanceBins(std::move(edges))
      .OfSquares(derivation.pairs().queries.space().on_sphere())
      .edges();
}

// Makes the first axis of the distance the reach.
template <class Rule>
Rule RuleWithEdges(const std::vector<Formula>& values,
                   std::vector<std::vector<double>>&& edges,
                   Derivation& derivation) {
  Rule rule;
  rule.edges = std::move(edges);
  for (int axis = 0; axis < std::ssize(rule.edges); ++axis) {
    if (!values[axis]->is(Operation::kSquaredDistance) ||
        !derivation.pairs().options.prune)
      continue;
    derivation.Require(values[axis] <=
                       std::nextafter(rule.edges[axis].back(), -kInfinity));
    rule.distance_axis = axis;
    rule.widest_whole = WidestWhole(rule.edges[axis]);
    break;
  }
  return rule;
}

constexpr std::string_view kHistogramAdvice =
    "So would an axis that ends at a shorter distance.";

// `values` are resolved. They are those of the axes, and then any weight.
template <class Totals>
BinTotals RunWithPrograms(const std::vector<Formula>& values,
                          std::vector<std::vector<double>>&& all_edges,
                          Derivation& derivation) {
  auto rule = RuleWithEdges<HistogramRule<Totals, FilterBasis>>(
      values, std::move(all_edges), derivation);
  Condition are_outside = false;
  Condition have_summary = true;
  std::vector<Formula> bounds;
  std::vector<Formula> summary;
  for (int axis = 0; axis < std::ssize(rule.edges); ++axis) {
    const std::vector<double>& edges = rule.edges[axis];
    const Formula value = derivation.Lower(values[axis]);
    const Interval& ends = derivation.IntervalOf(value);
    bounds.insert(bounds.end(), {ends.low, ends.high});
    summary.push_back(ends.low);
    have_summary = have_summary && !ends.may_be_nan;
    if (axis != rule.distance_axis)
      are_outside =
          are_outside || ends.low >= edges.back() || ends.high < edges[0];
  }
  if (std::is_same_v<Totals, WeightedHistogram>) {
    const auto [sum, is_right] = derivation.SumOverNodes(values.back());
    summary.push_back(sum);
    have_summary = have_summary && is_right;
  }
  rule.values = PairProgram(derivation.terms().Extract(values));
  rule.bounds = BoundProgram(bounds);
  rule.summary = BoundProgram(summary);
  static_cast<FilterBasis&>(rule) =
      derivation.MakeBasis(are_outside, have_summary);
  return derivation.Run(std::move(rule), kHistogramAdvice);
}

}  // namespace

BinTotals HistogramOver(const PairSelection& pairs,
                        const std::vector<FormulaAxis>& axes,
                        const std::optional<Formula>& weight) {
  std::vector<Formula> values;
  values.reserve(axes.size() + 1);
  for (const FormulaAxis& axis : axes) values.push_back(axis.value);
  if (weight) values.push_back(*weight);
  Derivation derivation(pairs, weight ? "Histogram with weights" : "Histogram",
                        values, PairOrders::kLowerIdFirst);
  if (axes.empty() || axes.size() > kMostAxes) {
    throw InputError(fmt::format("a histogram takes from 1 to {} axes, not {}",
                                 kMostAxes, axes.size()));
  }
  values = derivation.values();
  std::vector<std::vector<double>> edges;
  Together(pairs.queries.context(), [&] {
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      edges.push_back(EdgesFor(values[axis], axes[axis].edges, derivation));
  });
  if (weight)
    return RunWithPrograms<WeightedHistogram>(values, std::move(edges),
                                              derivation);
  if (axes.size() > 1 || !values[0]->is(Operation::kSquaredDistance) ||
      !pairs.options.prune || !pairs.condition.indicator()->equals(1))
    return RunWithPrograms<Histogram>(values, std::move(edges), derivation);
  auto rule = RuleWithEdges<HistogramRule<Histogram, ReachBasis>>(
      values, std::move(edges), derivation);
  static_cast<ReachBasis&>(rule) = derivation.reach_basis();
  return derivation.Run(std::move(rule), kHistogramAdvice);
}

}  // namespace copse::internal
