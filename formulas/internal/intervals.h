#pragma once

#include <functional>

#include "copse/formulas/internal/expression.h"

// Derives a formula's bounds over the pairs of two nodes, by interval
// arithmetic. The bounds are formulas too, which read the nodes' boxes and
// statistics.
//
// A bound takes the same steps as the value, in the same order, so it holds to
// the last bit. Only functions whose rounding is not monotone are widened.
namespace copse::internal {

// What is known of a formula's values over all pairs of the two trees. It
// removes most cases from the bounds: if neither factor is ever negative, a
// product's lower bound takes one step and not seven.
struct ValueRange {
  bool is_finite() const {
    return !may_be_nan && least > -kInfinity && most < kInfinity;
  }
  double magnitude() const { return Max(-least, most); }

  double least = -kInfinity;  // Of the values that are not NaN.
  double most = kInfinity;
  bool may_be_nan = true;
  bool is_unsigned = false;  // No value is negative, or is -0.
};

struct Interval {
  // Every value that is not NaN lies between these, which are never NaN and are
  // within the range. If all values are NaN, they may be in either order.
  Formula low;
  Formula high;
  Condition may_be_nan = false;
  ValueRange range{};

  // Of a condition.
  Condition always() const { return Condition::Of(low); }
  Condition never() const { return !Condition::Of(high); }
};

class Intervals {
 public:
  // Gives the interval of an input.
  using OfInput = std::function<Interval(const Formula&)>;

  // With `keeps_ties`, a function is not widened where its operands are single
  // values. Duplicate points then have equal bounds, at the cost of more steps.
  Intervals(OfInput of_input, bool keeps_ties)
      : of_input_(std::move(of_input)), keeps_ties_(keeps_ties) {}

  const Interval& Of(const Formula& formula);

 private:
  Interval OfPart(const Formula& part) const;

  OfInput of_input_;
  bool keeps_ties_;
  FormulaMap<Interval> known_;
};

}  // namespace copse::internal
