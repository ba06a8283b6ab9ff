#include "copse/formulas/internal/expansion.h"

#include <algorithm>
#include <cmath>

#include "copse/formulas/internal/derivatives.h"

namespace copse::internal {
namespace {

// With more, the second derivatives cost more than the pairs that they spare.
constexpr std::size_t kMostExpandedInputs = 8;

Formula NodeNumber(int place) {
  return Input(Operation::kStatistic, PairRole::kReference, place);
}

}  // namespace

Expansion::Expansion(const std::vector<Formula>& formulas,
                     const Formula& weight, Derivation& derivation)
    : derivation_(derivation) {
  std::vector<Formula> inputs;
  std::vector<int> terms;
  for (const Formula& part : PartsOf(formulas)) {
    if (!part->operands.empty() || (part->reads & kReadsReference) == 0)
      continue;
    inputs.push_back(part);
    if (part->is(Operation::kTerm)) terms.push_back(part->index);
  }
  const Moments needed(derivation.pairs().queries.dimensions(), terms,
                       weight->is_constant() ? -1 : weight->index);
  // Only the Euclidean distance's square follows from the moments.
  const bool has_series =
      derivation.pairs().queries.space().is_euclidean() ||
      std::ranges::none_of(inputs, [](const Formula& input) {
        return input->is(Operation::kSquaredDistance);
      });
  if (has_series && !inputs.empty() && inputs.size() <= kMostExpandedInputs &&
      needed.variables() <= Moments::kMostVariables) {
    moments_ = needed;
  } else {
    inputs.clear();
  }
  moments_.set_first(derivation.terms().count(PairRole::kReference) *
                     kStatisticsPerTerm);
  for (const Formula& input : inputs) variables_.push_back(Describe(input));
}

Formula Expansion::OffsetToMean(int axis) const {
  return Input(Operation::kMinOffset, {}, axis) +
         NodeNumber(moments_.mean(axis));
}

Expansion::Variable Expansion::Describe(const Formula& input) const {
  using enum Operation;
  const Interval& bounds = derivation_.IntervalOf(input);
  const double magnitude = bounds.range.magnitude();
  Variable variable{
      input, std::isnormal(magnitude) ? std::exp2(std::logb(magnitude)) : 1};
  const int own = input->is(kSquaredDistance) ? moments_.square_variable()
                  : input->is(kTerm) ? moments_.VariableOfTerm(input->index)
                                     : input->index;
  variable.coefficients = {{own, 1}};
  variable.mean = NodeNumber(moments_.mean(own));
  variable.deviation = NodeNumber(moments_.deviation(own));
  const Formula extent = input->is(kTerm)
                             ? bounds.high - bounds.low
                             : Input(kHigh, PairRole::kReference, own) -
                                   Input(kLow, PairRole::kReference, own);
  variable.has_moments = input->is(kSquaredDistance)
                             ? NodeNumber(moments_.spread()) > 1e-70
                             : variable.deviation > 1e-140 || extent == 0;
  if (input->is(kOffset)) {
    variable.mean = OffsetToMean(own);
  } else if (input->is(kCoordinate)) {
    variable.mean += bounds.low;
  } else if (input->is(kSquaredDistance)) {
    for (int axis = 0; axis < own; ++axis) {
      variable.mean += OffsetToMean(axis) * OffsetToMean(axis);
      variable.coefficients.emplace_back(axis, 2 * OffsetToMean(axis));
    }
    variable.deviation += 2 * NodeNumber(moments_.spread()) * Sqrt(bounds.high);
  }
  // Rounding must not take it across a step of the formula.
  variable.mean = Min(Max(variable.mean, bounds.low), bounds.high);
  variable.deviation /= variable.unit;
  return variable;
}

Formula Expansion::Covariance(const Variable& a, const Variable& b) const {
  std::optional<Formula> sum;
  for (const auto& [i, first] : a.coefficients) {
    std::optional<Formula> row;
    for (const auto& [j, second] : b.coefficients) {
      const Formula term = second * NodeNumber(moments_.covariance(
                                        std::min(i, j), std::max(i, j)));
      row = row ? *row + term : term;
    }
    sum = sum ? *sum + first * *row : first * *row;
  }
  return *sum / a.unit / b.unit;
}

// Where the nearest image changes within a node, offsets span the whole side.
Condition Expansion::IsOneImage() const {
  const std::vector<double> sides = derivation_.pairs().queries.space().sides();
  Condition is_one = true;
  for (int axis = 0; axis < std::ssize(sides); ++axis) {
    if (sides[axis] == 0) continue;
    is_one = is_one && Input(Operation::kMaxOffset, {}, axis) -
                               Input(Operation::kMinOffset, {}, axis) <
                           sides[axis];
  }
  return is_one;
}

std::optional<MeanEstimate> Expansion::EstimateMean(
    const Formula& formula) const {
  if (variables_.empty()) return {};
  const auto bounds_of = [&](const Formula& part) -> const Interval& {
    return derivation_.IntervalOf(part, /*keeps_ties=*/false);
  };
  const auto at_mean = [&](const Formula& part) -> std::optional<Formula> {
    for (const Variable& variable : variables_) {
      if (AreSame(part, variable.input)) return variable.mean;
    }
    if (part->reads != kReadsQuery || !part->operands.empty()) return {};
    return part->is(Operation::kTerm)
               ? StatisticOf(part, kLeast)
               : Input(Operation::kLow, PairRole::kQuery, part->index);
  };
  MeanEstimate estimate{Replace({formula}, at_mean)[0], 0};
  Condition is_smooth = IsOneImage();
  std::vector<Formula> all = {formula};
  for (auto a = variables_.begin(); a != variables_.end(); ++a) {
    const std::optional<Formula> first =
        DerivativeOf(formula, a->input, a->unit);
    if (!first) return {};
    all.push_back(*first);
    is_smooth = is_smooth && a->has_moments && !bounds_of(a->input).may_be_nan;
    for (auto b = a; b != variables_.end(); ++b) {
      const std::optional<Formula> second =
          DerivativeOf(*first, b->input, b->unit);
      if (!second) return {};
      if ((*second)->equals(0)) continue;
      all.push_back(*second);
      const Interval& bounds = bounds_of(*second);
      const double share = a == b ? 0.25 : 0.5;
      estimate.value += (bounds.low + bounds.high) * share * Covariance(*a, *b);
      estimate.error +=
          (bounds.high - bounds.low) * share * (a->deviation * b->deviation);
      is_smooth = is_smooth && !bounds.may_be_nan;
    }
  }
  const auto require_fixed = [&](const Formula& condition) {
    if ((condition->reads & kReadsReference) == 0) return;
    is_smooth =
        is_smooth && bounds_of(condition).low == bounds_of(condition).high;
  };
  for (const Formula& part : PartsOf(all)) {
    if (GivesCondition(part->operation)) require_fixed(part);
    if (part->is(Operation::kSelect)) require_fixed(part->operands[0]);
  }
  estimate.error = Select(is_smooth, estimate.error, kInfinity);
  return estimate;
}

}  // namespace copse::internal
