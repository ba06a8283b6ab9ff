#include "copse/formulas/internal/intervals.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

namespace copse::internal {
namespace {

using enum Operation;

// Exp, Log and the standard library's functions err by far less than this
// share.
constexpr double kFunctionSlack = 0x1p-46;

// Each of these is a constant false if the range rules it out.
Condition IsBelow(const Interval& x, double limit) {
  return x.range.least < limit && x.low < limit;
}
Condition IsAbove(const Interval& x, double limit) {
  return x.range.most > limit && x.high > limit;
}
constexpr double kLargestDouble = std::numeric_limits<double>::max();
Condition HasMinusInfinity(const Interval& x) {
  return IsBelow(x, -kLargestDouble);
}
Condition HasPlusInfinity(const Interval& x) {
  return IsAbove(x, kLargestDouble);
}
Condition HasInfinity(const Interval& x) {
  return HasMinusInfinity(x) || HasPlusInfinity(x);
}
Condition HasZero(const Interval& x) {
  return x.range.least <= 0 && x.range.most >= 0 && x.low <= 0 && x.high >= 0;
}

bool IsNever(const Condition& condition) {
  return condition.indicator()->equals(0);
}

// 1 or -1 if all values have that sign or are 0, and otherwise 0.
int SignOf(const Interval& x) {
  return x.range.least >= 0 ? 1 : x.range.most <= 0 ? -1 : 0;
}

Interval Negated(const Interval& x) {
  return {-x.high, -x.low, false, {-x.range.most, -x.range.least}};
}

// The interval where the condition holds, and elsewhere one of constants.
Interval OrElse(const Condition& condition, const Interval& x, double least,
                double most) {
  return {Select(condition, x.low, least), Select(condition, x.high, most),
          x.may_be_nan};
}

Interval SumOf(Operation operation, const Interval& a, const Interval& b) {
  const Interval added = operation == kAdd ? b : Negated(b);
  const Condition cancels = (HasPlusInfinity(a) && HasMinusInfinity(added)) ||
                            (HasMinusInfinity(a) && HasPlusInfinity(added));
  const Formula low = operation == kAdd ? a.low + b.low : a.low - b.high;
  const Formula high = operation == kAdd ? a.high + b.high : a.high - b.low;
  if (IsNever(cancels)) return {low, high};
  // If their first operand is NaN, Min and Max give the second.
  return {Max(low, -kInfinity), Min(high, kInfinity), cancels};
}

// For a function whose extremes are at the corners of its two operands' box.
// Where it is known to rise with an operand, that one's slope is 1, and where
// it falls, -1. A corner that is NaN, such as 0 / 0, counts as 0.
Interval AtCorners(Operation operation, const Interval& a, int a_slope,
                   const Interval& b, int b_slope,
                   const Condition& makes_nan = false) {
  const auto ends = [](const Interval& x, int side) {
    return side == 0 ? std::vector{x.low, x.high}
                     : std::vector{side < 0 ? x.low : x.high};
  };
  const auto extreme = [&](int side) {
    std::optional<Formula> best;
    for (const Formula& x : ends(a, side * a_slope)) {
      for (const Formula& y : ends(b, side * b_slope)) {
        Formula corner = Apply(operation, {x, y});
        if (!IsNever(makes_nan)) corner = Select(corner == corner, corner, 0);
        best = Apply(side < 0 ? kMin : kMax, {best.value_or(corner), corner});
      }
    }
    return *best;
  };
  return {extreme(-1), extreme(1), makes_nan};
}

Interval QuotientOf(const Interval& a, Interval b) {
  const Condition makes_nan =
      (HasZero(a) && HasZero(b)) || (HasInfinity(a) && HasInfinity(b));
  if (b.range.is_unsigned || b.range.most < 0) {
    if (b.range.least == 0) b = {Abs(b.low), Abs(b.high), false, b.range};
    return AtCorners(kDivide, a, SignOf(b), b, -SignOf(a), makes_nan);
  }
  // A divisor of 0 may have either sign.
  return OrElse(!HasZero(b), AtCorners(kDivide, a, 0, b, -SignOf(a), makes_nan),
                -kInfinity, kInfinity);
}

Interval MagnitudeOf(const Interval& x) {
  if (SignOf(x) > 0) return {x.low, x.high};
  if (SignOf(x) < 0) return Negated(x);
  return {Max(Max(x.low, -x.high), 0), Max(Max(-x.low, x.high), 0)};
}

// For a function that rises, and is NaN outside of `least` to `most`.
Interval Rising(Operation operation, const Interval& x,
                double least = -kInfinity, double most = kInfinity) {
  const auto at = [&](Formula end) {
    if (x.range.least < least) end = Max(end, least);
    if (x.range.most > most) end = Min(end, most);
    return Apply(operation, {end});
  };
  return {at(x.low), at(x.high), IsBelow(x, least) || IsAbove(x, most)};
}

// Less than half a turn has at most one peak or pole, and the slopes at its
// ends show it.
Interval WaveOf(Operation operation, const Interval& x) {
  const auto slope = [&](const Formula& at) {
    return operation == kCos ? -Sin(at) : Cos(at);
  };
  const Condition is_short = Abs(x.high - x.low) < 3;
  const Condition peaks = slope(x.low) > 0 && slope(x.high) < 0;
  const Condition dips = slope(x.low) < 0 && slope(x.high) > 0;
  const Formula first = Apply(operation, {x.low});
  const Formula last = Apply(operation, {x.high});
  if (operation == kTan) {
    return OrElse(is_short && !peaks && !dips, {first, last, HasInfinity(x)},
                  -kInfinity, kInfinity);
  }
  return {Select(is_short && !dips, Min(first, last), -1),
          Select(is_short && !peaks, Max(first, last), 1), HasInfinity(x)};
}

Interval PowerOf(const Interval& a, const Interval& b) {
  // -0 to a negative power may be minus infinity, and a power of NaN may be 1.
  const Condition is_monotone =
      !a.may_be_nan && !b.may_be_nan &&
      (a.range.is_unsigned || a.low > 0 || (a.low >= 0 && b.low > 0));
  const Interval base = {Abs(a.low), Abs(a.high)};
  Interval power = AtCorners(kPow, base, SignOf(b), b, 0);
  power.may_be_nan = !is_monotone;
  return OrElse(is_monotone, power, -kInfinity, kInfinity);
}

Interval ComparisonOf(Operation operation, const Interval& a,
                      const Interval& b) {
  const Condition are_numbers = !a.may_be_nan && !b.may_be_nan;
  if (operation == kEqual) {
    return {CountIf(are_numbers && a.high <= b.low && b.high <= a.low),
            CountIf(a.low <= b.high && b.low <= a.high)};
  }
  return {
      Apply(kAnd, {CountIf(are_numbers), Apply(operation, {a.high, b.low})}),
      Apply(operation, {a.low, b.high})};
}

Interval ChoiceOf(const Interval& test, const Interval& yes,
                  const Interval& no) {
  const auto choose = [&](const Formula& a, const Formula& b, Operation hull) {
    return Select(test.always(), a,
                  Select(Condition::Of(test.high), Apply(hull, {a, b}), b));
  };
  return {
      choose(yes.low, no.low, kMin), choose(yes.high, no.high, kMax),
      (!test.never() && yes.may_be_nan) || (!test.always() && no.may_be_nan)};
}

// Its `may_be_nan` leaves out a NaN that an operand merely passes on.
Interval BoundsOf(Operation operation, const Interval& a, const Interval& b,
                  const Interval& c) {
  switch (operation) {
    case kAdd:
    case kSubtract:
      return SumOf(operation, a, b);
    case kMultiply:
      return AtCorners(
          kMultiply, a, SignOf(b), b, SignOf(a),
          (HasZero(a) && HasInfinity(b)) || (HasInfinity(a) && HasZero(b)));
    case kDivide:
      return QuotientOf(a, b);
    case kNegate:
      return Negated(a);
    case kAbs:
      return MagnitudeOf(a);
    case kSquare:
      return Rising(kSquare, MagnitudeOf(a));
    case kSqrt:
    case kLog:
      return Rising(operation, a, 0);
    case kAsin:
      return Rising(kAsin, a, -1, 1);
    case kAcos: {
      const Interval reversed = Rising(kAcos, a, -1, 1);
      return {reversed.high, reversed.low, reversed.may_be_nan};
    }
    case kMin:
      return {Min(a.low, b.low),
              Select(a.may_be_nan, b.high, Min(a.high, b.high)), b.may_be_nan};
    case kMax:
      return {Select(a.may_be_nan, b.low, Max(a.low, b.low)),
              Max(a.high, b.high), b.may_be_nan};
    case kPow:
      return PowerOf(a, b);
    case kSin:
    case kCos:
    case kTan:
      return WaveOf(operation, a);
    case kAtan2:
      // The angle jumps where y is 0 and x is not positive.
      return OrElse(!HasZero(a) || b.low > 0, AtCorners(kAtan2, a, 0, b, 0),
                    -std::numbers::pi, std::numbers::pi);
    case kSelect:
      return ChoiceOf(a, b, c);
    case kLess:
    case kLessOrEqual:
    case kEqual:
      return ComparisonOf(operation, a, b);
    case kAnd:
    case kOr:
      return {Apply(operation, {a.low, b.low}),
              Apply(operation, {a.high, b.high})};
    case kNot:
      return {Apply(kNot, {a.high}), Apply(kNot, {a.low})};
    default:  // The arc, the exponential and the arctangent.
      return Rising(operation, a);
  }
}

bool NeedsWidening(Operation operation) {
  return operation >= kExp && operation <= kAtan2;
}

Interval BoundsOf(Operation operation, const std::vector<Interval>& operands) {
  Interval bounds = BoundsOf(operation, operands.front(),
                             operands[operands.size() / 2], operands.back());
  if (PassesOnNan(operation)) {
    for (const Interval& operand : operands)
      bounds.may_be_nan = bounds.may_be_nan || operand.may_be_nan;
  }
  return bounds;
}

// Moves a bound outwards: down if `side` is -1, and up if it is 1.
Formula Widened(const Formula& bound, double side, bool is_unsigned) {
  Formula if_positive = bound * (1 + side * kFunctionSlack);
  if (is_unsigned) return if_positive;
  return Apply(side < 0 ? kMin : kMax,
               {if_positive, bound * (1 - side * kFunctionSlack)});
}

bool IsUnsigned(Operation operation, const std::vector<Interval>& operands) {
  constexpr std::array kAlways = {kAbs, kSquare, kExp, kAcos};
  constexpr std::array kIfOperandsAre = {kAdd, kMultiply, kDivide, kSqrt,  kArc,
                                         kMin, kMax,      kPow,    kSelect};
  return GivesCondition(operation) ||
         std::ranges::count(kAlways, operation) > 0 ||
         (std::ranges::count(kIfOperandsAre, operation) > 0 &&
          std::ranges::all_of(operands, [](const Interval& operand) {
            return operand.range.is_unsigned;
          }));
}

Interval WholeOf(const ValueRange& range) {
  return {range.least, range.most, range.may_be_nan, range};
}

// The same rules give the range, since constant operands give constant bounds.
ValueRange RangeOf(Operation operation, std::vector<Interval> operands) {
  for (Interval& operand : operands) operand = WholeOf(operand.range);
  Interval bounds = BoundsOf(operation, operands);
  if (NeedsWidening(operation)) {
    bounds.low = Widened(bounds.low, -2, false);
    bounds.high = Widened(bounds.high, 2, false);
  }
  if (operation == kSin || operation == kCos) {
    bounds.low = Max(bounds.low, -1);
    bounds.high = Min(bounds.high, 1);
  }
  return {bounds.low->number, bounds.high->number, !IsNever(bounds.may_be_nan),
          bounds.low->number > 0 || IsUnsigned(operation, operands)};
}

}  // namespace

const Interval& Intervals::Of(const Formula& formula) {
  const auto is_known = [&](const Formula& part) {
    return known_.contains(part);
  };
  for (const Formula& part : PartsOf({formula}, is_known)) {
    if (is_known(part)) continue;
    Interval interval = OfPart(part);
    const ValueRange& range = interval.range;
    if (!range.may_be_nan) interval.may_be_nan = false;
    if (range.least == range.most) interval.low = interval.high = range.least;
    known_.emplace(part, std::move(interval));
  }
  return known_.at(formula);
}

Interval Intervals::OfPart(const Formula& part) const {
  if (part->is_constant()) {
    const double value = part->number;
    if (std::isnan(value)) return WholeOf({0, 0});
    return WholeOf({value, value, false, !std::signbit(value)});
  }
  if (part->operands.empty()) return of_input_(part);

  const Operation operation = part->operation;
  std::vector<Interval> operands;
  for (const Formula& operand : part->operands)
    operands.push_back(known_.at(operand));
  if ((operation == kAbs || operation == kSquare) &&
      part->operands[0]->is(kOffset)) {
    // Across a periodic side, these are much tighter than the offset's bounds.
    const int axis = part->operands[0]->index;
    operands[0] = {Input(kMinSeparation, {}, axis),
                   Input(kMaxSeparation, {}, axis),
                   false,
                   {0, operands[0].range.most, false, true}};
  }
  Interval bounds = BoundsOf(operation, operands);
  const ValueRange range = bounds.range = RangeOf(operation, operands);
  if (!NeedsWidening(operation)) return bounds;

  Condition is_tie = keeps_ties_;
  for (const Interval& operand : operands)
    is_tie = is_tie && operand.low == operand.high;
  for (auto [bound, side] : {std::pair(&bounds.low, -1), {&bounds.high, 1}}) {
    *bound = Select(is_tie, *bound, Widened(*bound, side, range.is_unsigned));
    if (operation >= kPow) *bound = Min(Max(*bound, range.least), range.most);
  }
  return bounds;
}

}  // namespace copse::internal
