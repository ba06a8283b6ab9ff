#include <algorithm>
#include <functional>

#include "copse/formulas/internal/expansion.h"
#include "copse/formulas/internal/factors.h"
#include "copse/formulas/internal/sum_rule.h"

// A sum within a tolerance, after Gray and Moore, "Nonparametric Density
// Estimation: Toward Computational Tractability" (SDM 2003).
//
// Call the sum of a component's absolute values its mass. Half the tolerance is
// shared among the nodes by their numbers of points, and is a share of the mass
// that the query has met so far. The other half is a share of the least mass
// that the node itself can have. Over all nodes, neither exceeds the whole
// mass.
namespace copse::internal {
namespace {

// With more components, several share a bound, and the least mass counts.
constexpr int kBounds = 4;

struct ApproximateSumRule : FormulaRule<ApproximateSumRule> {
  using Result =
      Row<double>;  // The sums, and then lower bounds on their masses.
  using Bound = std::array<double, kBounds>;  // Minus those masses.
  using ReferenceStat =
      Row<double>;  // The terms' statistics, then the moments.

  int components() const { return values.outputs(); }
  int ResultWidth() const { return 2 * components(); }
  int ReferenceStatWidth() const { return moments.end(); }

  std::vector<std::byte> StatParameters() const { return ToBytes(moments); }

  using FilterBasis::LeafStat;
  using FilterBasis::MergeStats;
  void LeafStat(const auto& leaf, std::span<double> stat) const {
    LeafStat(leaf, TermsIn(stat));
    moments.OfLeaf(leaf, stat);
  }
  void MergeStats(const auto& node, const auto& left, const auto& right,
                  std::span<double> stat) const {
    MergeStats(node, left, right, TermsIn(stat));
    moments.OfParent(node, left, right, stat);
  }
  std::span<TermStatistics> TermsIn(std::span<double> stat) const {
    return {reinterpret_cast<TermStatistics*>(stat.data()),
            static_cast<std::size_t>(reference_terms)};
  }

  auto BoundOf(const auto& /*query*/, const auto& sums) const {
    std::array<Reals, kBounds> bounds = {-kInfinity, -kInfinity, -kInfinity,
                                         -kInfinity};
    for (int i = 0; i < components(); ++i) {
      // A mass that is NaN belongs to a sum that nothing can change.
      const Reals& mass = sums[components() + i];
      bounds[i % kBounds] =
          Max(Select(mass == 0, kInfinity, -mass), bounds[i % kBounds]);
    }
    return bounds;
  }

  auto Score(const auto& query, const auto& reference) const {
    return filter.Score(query, reference);
  }

  void Summarize(const auto& query, const auto& reference, auto& sums) const {
    const Outputs outputs = summary.Run(query, reference);
    for (int i = 0; i < ResultWidth(); ++i) sums[i] += outputs[i][0];
  }

  void LeafCase(const auto& query, const auto& leaf, auto& sums) const {
    filter.ForEachBatch(
        query, leaf, values, [&](const PairBatch& batch, Outputs outputs) {
          for (int i = 0; i < components(); ++i) {
            const Reals sum = SumOfBatch(batch, outputs[i], std::identity());
            sums[i] += sum;
            sums[components() + i] +=
                has_one_sign[i] != 0
                    ? Abs(sum)
                    : SumOfBatch(batch, outputs[i],
                                 [](const Reals& x) { return Abs(x); });
          }
        });
  }

  void Finish(const auto& query, auto& sums) const {
    for (int i = 0; i < components(); ++i) {
      if (query_factors[i] >= 0) sums[i] *= query[kTerms][query_factors[i]];
    }
  }

  auto OwnFields() {
    return std::tie(values, summary, moments, has_one_sign, query_factors);
  }

  PairProgram values{};    // Without their query's factor.
  BoundProgram summary{};  // What a node adds to each number of the result.
  Moments moments{};
  std::vector<int> has_one_sign{};
  std::vector<int> query_factors{};  // Each is a term, or -1.
};

// A sum's components, lowered, as a query's factor times a weight of the
// reference times the rest. Only the rest need be estimated over a node.
struct WeightedComponents {
  explicit WeightedComponents(Derivation& derivation) {
    Terms& terms = derivation.terms();
    std::vector<Factor> common = CommonWeight(derivation.values(), terms);
    if (!common.empty()) weight = terms.TermOf(ProductOf(common));
    for (const Formula& value : derivation.values()) {
      Formula rest = Without(value, common);
      const std::vector<Factor> of_query =
          MovableFactors(rest, kReadsQuery, terms);
      const Formula factor = ProductOf(of_query);
      rest = Without(rest, of_query);
      // Terms that are all 0 must not become 0 times a sum that has overflowed.
      if (!of_query.empty() && terms.RangeOf(factor != 0).least == 0)
        rest *= factor != 0;
      query_factors.push_back(of_query.empty() ? -1
                                               : terms.TermOf(factor)->index);
      rests.push_back(derivation.Lower(rest));
    }
  }

  // The reference's factors that all values have, and that are never negative.
  static std::vector<Factor> CommonWeight(const std::vector<Formula>& values,
                                          const Terms& terms) {
    std::vector<Factor> common;
    for (const Factor& factor :
         MovableFactors(values[0], kReadsReference, terms)) {
      const auto has_it = [&](const Formula& value) {
        const Formula rest = Without(value, common);
        return !AreSame(Without(rest, {factor}), rest);
      };
      if (std::ranges::all_of(values, has_it) &&
          terms.RangeOf(factor.value).least >= 0)
        common.push_back(factor);
    }
    return common;
  }

  std::vector<int> query_factors;
  Formula weight = 1;
  std::vector<Formula> rests;
};

// The same product, in which one factor that is an exponential is a rough one.
Formula WithRoughExp(const Formula& product, Derivation& derivation) {
  using enum Operation;
  bool has_one = false;
  return MapFactors(product, [&](const Factor& factor) {
    if (has_one || factor.divides || !factor.value->is(kExp))
      return factor.value;
    const Formula& power = factor.value->operands[0];
    const ValueRange& range = derivation.IntervalOf(power, false).range;
    if (range.may_be_nan || range.most > 700) return factor.value;
    has_one = true;
    // The rounding of a constant factor is far below the error that is allowed.
    const bool is_scaled = (power->is(kMultiply) || power->is(kDivide)) &&
                           std::isnormal(1 / power->operands[1]->number);
    if (!is_scaled) return Apply(kRoughExp, {power, 1});
    const Formula& scale = power->operands[1];
    return Apply(kRoughExp,
                 {power->operands[0], power->is(kDivide) ? 1 / scale : scale});
  });
}

}  // namespace

Matrix<double> SumWithinTolerance(Derivation& derivation, double tolerance) {
  const WeightedComponents parts(derivation);
  // The moments follow all terms, so the condition's must be made now.
  derivation.MakeBasis(false, false);
  const Expansion expansion(parts.rests, parts.weight, derivation);
  const bool is_rough = tolerance >= 20 * kRoughExpError;
  const double budget =
      (is_rough ? tolerance - 2 * kRoughExpError : tolerance) / 2;
  const Formula points = Input(Operation::kSize, PairRole::kReference);
  const Formula weight =
      parts.weight->is_constant() ? points : StatisticOf(parts.weight, kTotal);
  const double all_points = Max(derivation.pairs().references.size(), 1.0);

  ApproximateSumRule rule;
  Condition are_negligible = true;
  Condition have_summary = true;
  std::vector<Formula> values;
  std::vector<Formula> sums;
  std::vector<Formula> masses;
  for (const Formula& rest : parts.rests) {
    const Interval& bounds = derivation.IntervalOf(rest, /*keeps_ties=*/false);
    const Interval& size =
        derivation.IntervalOf(Abs(rest), /*keeps_ties=*/false);
    const Formula bound =
        Input(Operation::kBound, {}, static_cast<int>(values.size()) % kBounds);
    const Formula shared = Max(bound * (-budget / all_points), 0) * points;
    const Condition is_finite =
        !bounds.may_be_nan &&
        (size.range.most < kInfinity || size.high < kInfinity);
    are_negligible =
        are_negligible && is_finite && size.high * weight <= shared;

    MeanEstimate mean{bounds.low * 0.5 + bounds.high * 0.5,
                      (bounds.high - bounds.low) * 0.5};
    if (const auto series = expansion.EstimateMean(rest)) {
      mean = {Select(series->error < mean.error, series->value, mean.value),
              Min(series->error, mean.error)};
    }
    have_summary = have_summary && is_finite &&
                   (mean.error - budget * size.low) * weight <= shared;
    sums.push_back(mean.value * weight);
    masses.push_back(Max(Abs(mean.value) - mean.error, size.low) * weight);
    values.push_back((is_rough ? WithRoughExp(rest, derivation) : rest) *
                     parts.weight);
    rule.has_one_sign.push_back(
        bounds.range.least >= 0 || bounds.range.most <= 0 ? 1 : 0);
  }
  sums.insert(sums.end(), masses.begin(), masses.end());

  static_cast<FilterBasis&>(rule) =
      derivation.MakeBasis(are_negligible, have_summary);
  rule.values = PairProgram(values);
  rule.summary = BoundProgram(sums);
  rule.moments = expansion.moments();
  rule.query_factors = parts.query_factors;
  rule.filter.fewest_to_summarize =
      FewestToSummarize(rule.summary.steps(), rule.values);
  const Matrix<double> results =
      derivation.Run(rule,
                     "So would a larger tolerance, or a value that falls "
                     "faster with the distance.");
  return results.leftCols(rule.components());
}

}  // namespace copse::internal
