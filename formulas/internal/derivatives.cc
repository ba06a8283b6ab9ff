#include "copse/formulas/internal/derivatives.h"

#include <algorithm>
#include <numbers>

namespace copse::internal {
namespace {

// Most derivatives are 0. These drop them, which the operators may not do.
Formula Plus(const Formula& a, const Formula& b) {
  return a->equals(0) ? b : b->equals(0) ? a : a + b;
}
Formula Times(const Formula& a, const Formula& b) {
  return a->equals(0) || b->equals(0) ? 0 : a * b;
}

// `slopes` are the derivatives of the operands, and are not all 0.
std::optional<Formula> ByChainRule(const Formula& f,
                                   const std::vector<Formula>& slopes) {
  using enum Operation;
  const Formula& a = f->operands.front();
  const Formula& b = f->operands.back();
  const Formula& da = slopes.front();
  const Formula& db = slopes.back();
  switch (f->operation) {
    case kAdd:
      return Plus(da, db);
    case kSubtract:
      return Plus(da, -db);
    case kMultiply:
      return Plus(Times(da, b), Times(a, db));
    case kDivide:
      return Plus(da, Times(f, -db)) / b;
    case kNegate:
      return -da;
    case kSquare:
      return a * (2 * da);
    case kAbs:
      return Select(a < 0, -da, da);
    case kSqrt:
      return 0.5 * da / f;
    case kArc:
      return 180 / std::numbers::pi * da / Sqrt(a * (4 - a));
    case kMin:
      return Select(a < b, da, db);
    case kMax:
      return Select(a > b, da, db);
    case kExp:
      return f * da;
    case kLog:
      return da / a;
    case kPow:
      return f * Plus(Times(da, b / a), Times(db, Log(a)));
    case kSin:
      return Cos(a) * da;
    case kCos:
      return Sin(a) * -da;
    case kTan:
      return (1 + f * f) * da;
    case kAsin:
      return da / Sqrt(1 - a * a);
    case kAcos:
      return -da / Sqrt(1 - a * a);
    case kAtan:
      return da / (1 + a * a);
    case kAtan2:  // It jumps, with no condition to show where.
      return {};
    case kSelect:
      return Select(Condition::Of(a), slopes[1], db);
    default:  // A condition.
      return 0;
  }
}

}  // namespace

std::optional<Formula> DerivativeOf(const Formula& formula,
                                    const Formula& input, double unit) {
  FormulaMap<Formula> slope_of;
  for (const Formula& part : PartsOf({formula})) {
    std::vector<Formula> slopes = part->operands;
    for (Formula& slope : slopes) slope = slope_of.at(slope);
    std::optional<Formula> slope = AreSame(part, input) ? unit : 0;
    if (!std::ranges::all_of(slopes, [](auto& x) { return x->equals(0); }))
      slope = ByChainRule(part, slopes);
    if (!slope) return {};
    slope_of.emplace(part, *slope);
  }
  return slope_of.at(formula);
}

}  // namespace copse::internal
