#include <fmt/format.h>

#include <functional>

#include "copse/formulas/internal/sum_rule.h"
#include "copse/formulas/internal/support.h"

namespace copse::internal {
namespace {

struct ExactSumRule : FormulaRule<ExactSumRule> {
  using Result = Row<double>;

  int ResultWidth() const { return values.outputs(); }

  auto Score(const auto& query, const auto& reference) const {
    return filter.Score(query, reference);
  }

  void Summarize(const auto& query, const auto& reference, auto& sums) const {
    const Outputs outputs = summary.Run(query, reference);
    for (int i = 0; i < values.outputs(); ++i) sums[i] += outputs[i][0];
  }

  void LeafCase(const auto& query, const auto& leaf, auto& sums) const {
    filter.ForEachBatch(
        query, leaf, values, [&](const PairBatch& batch, Outputs outputs) {
          for (int i = 0; i < values.outputs(); ++i)
            sums[i] += SumOfBatch(batch, outputs[i], std::identity());
        });
  }

  auto OwnFields() { return std::tie(values, summary); }

  PairProgram values{};
  BoundProgram summary{};
};

}  // namespace

Matrix<double> SumToRounding(Derivation& derivation) {
  const std::vector<Formula> values =
      derivation.terms().Extract(derivation.values());
  // The bounds also find where a value is 0, but at a higher cost than a
  // condition.
  Condition are_zero = !derivation.ExcludesFarPairs();
  Condition have_summary = true;
  std::vector<Formula> summary;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Interval& bounds =
        derivation.IntervalOf(values[i], /*keeps_ties=*/false);
    are_zero = are_zero && !bounds.may_be_nan &&
               (bounds.range.least >= 0 || bounds.low >= 0) &&
               (bounds.range.most <= 0 || bounds.high <= 0);
    const auto [sum, is_right] =
        derivation.SumOverNodes(derivation.values()[i]);
    summary.push_back(sum);
    have_summary = have_summary && is_right;
  }
  ExactSumRule rule{{derivation.MakeBasis(are_zero, have_summary)},
                    PairProgram(values),
                    BoundProgram(summary)};
  rule.filter.summarizes_only_duplicates =
      !have_summary.indicator()->is_constant() &&
      ReadsGeometry(derivation.values());
  return derivation.Run(
      rule, "So would a tolerance, as in Sum(value, {.tolerance = 1e-3}).");
}

Matrix<double> SumOver(const PairSelection& pairs,
                       const std::vector<Formula>& values,
                       const SumOptions& options) {
  const double tolerance = options.tolerance;
  Derivation derivation(pairs, "Sum", values, PairOrders::kBoth,
                        fmt::format("tolerance = {}", tolerance));
  if (!(tolerance >= 0 && tolerance < 1)) {
    throw InputError(fmt::format(
        "a tolerance must be from 0 to below 1, not {}", tolerance));
  }
  if (values.empty()) throw InputError("a sum needs at least one component");
  derivation.Require(SupportOfValues(derivation));
  return tolerance == 0 || !pairs.options.prune
             ? SumToRounding(derivation)
             : SumWithinTolerance(derivation, tolerance);
}

}  // namespace copse::internal
