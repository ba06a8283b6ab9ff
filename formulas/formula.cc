#include "copse/formulas/formula.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "copse/formulas/internal/expression.h"
#include "copse/formulas/internal/interpreter.h"
#include "copse/formulas/internal/sources.h"

namespace copse {

Formula::Formula(const Condition& condition) : Formula(condition.indicator()) {}

Formula Formula::squared() const {
  return expression_->is(internal::Operation::kDistance)
             ? internal::Input(internal::Operation::kSquaredDistance)
             : *this * *this;
}

Condition& Condition::operator&=(const Condition& other) {
  return *this = *this && other;
}
Condition& Condition::operator|=(const Condition& other) {
  return *this = *this || other;
}

Formula Formula::Constant(double value) {
  // Every condition starts as one of these two.
  static const Formula zero = internal::Intern({.number = 0});
  static const Formula one = internal::Intern({.number = 1});
  if (value == 1) return one;
  if (value == 0 && !std::signbit(value)) return zero;
  return internal::Intern({.number = value});
}

Formula Formula::Constant(std::int64_t value) {
  if (internal::IsNarrow(value)) return static_cast<double>(value);
  return internal::WideInteger(internal::HighPart(value),
                               internal::LowPart(value));
}

namespace internal {
namespace {

using enum Operation;

// Small whole and half powers are much quicker as products and a root.
std::optional<Formula> PowerByProducts(const Formula& base, double exponent) {
  constexpr double kLargest = 16;
  if (!(std::abs(exponent) <= kLargest) ||
      2 * exponent != std::round(2 * exponent))
    return {};
  const int halves = static_cast<int>(2 * std::abs(exponent));
  Formula power = halves % 2 == 1 ? Sqrt(base) : 1;
  Formula square = base;
  for (int whole = halves / 2; whole > 0; whole /= 2, square *= square) {
    if (whole % 2 == 1) power *= square;
  }
  return exponent < 0 ? 1 / power : power;
}

// The operand of an operation that ignores its sign.
std::optional<Formula> WithoutSign(const Formula& x) {
  if (x->is(kNegate) || x->is(kAbs)) return x->operands[0];
  if (!x->is(kSubtract)) return {};
  const Formula& a = x->operands[0];
  const Formula& b = x->operands[1];
  if (a->equals(0)) return b;
  if (a->hash > b->hash) return Intern({kSubtract, {b, a}});
  return {};
}

// Of an operation that commutes, any constant is `b`.
std::optional<Formula> Simplified(Operation operation, const Formula& a,
                                  const Formula& b, const Formula& c) {
  switch (operation) {
    case kMultiply:
      if (b->equals(1)) return a;
      if (AreSame(a, b)) return Apply(kSquare, {a});
      if (a->is(kNegate) && b->is_constant()) return a->operands[0] * -b;
      return {};
    case kDivide:
      if (!b->is_constant()) return {};
      if (int twos = 0; std::abs(std::frexp(b->number, &twos)) == 0.5 &&
                        std::isnormal(1 / b->number))
        return a * (1 / b);
      if (a->is(kNegate)) return a->operands[0] / -b;
      return {};
    case kNegate:
    case kNot:
      if (a->is(operation)) return a->operands[0];
      return {};
    case kAbs:
    case kSquare:
      if (const auto plain = WithoutSign(a)) return Apply(operation, {*plain});
      return {};
    case kPow:
      if (b->is_constant()) return PowerByProducts(a, b->number);
      return {};
    case kAnd:
    case kOr:
      if (b->is_constant()) return b->equals(operation == kAnd ? 1 : 0) ? a : b;
      [[fallthrough]];
    case kMin:
    case kMax:
      if (AreSame(a, b)) return a;
      return {};
    case kSelect:
      if (a->equals(1) || AreSame(b, c)) return b;
      if (a->equals(0)) return c;
      return {};
    default:
      return {};
  }
}

}  // namespace

Formula Apply(Operation operation, std::vector<Formula> operands) {
  if (operation == kAdd || operation == kMultiply || operation == kEqual ||
      operation == kAnd || operation == kOr) {
    std::ranges::sort(operands, {}, [](const Formula& operand) {
      return std::pair(operand->is_constant(), operand->hash);
    });
  }
  // An operation with fewer than three operands ignores the repeats.
  const Formula& a = operands.front();
  const Formula& b = operands[operands.size() / 2];
  const Formula& c = operands.back();
  if (a->is_constant() && b->is_constant() && c->is_constant())
    return Compute(operation, a->number, b->number, c->number);
  if (auto simpler = Simplified(operation, a, b, c)) return *simpler;
  return Intern({operation, std::move(operands)});
}

Condition SelectCondition(const Condition& test, const Condition& yes,
                          const Condition& no) {
  if (AreSame(yes.indicator(), no.indicator())) return yes;
  if (yes.indicator()->equals(1)) return test || no;
  if (no.indicator()->equals(1)) return !test || yes;
  return (test && yes) || (!test && no);
}

Formula Apply(Operation operation, std::initializer_list<Formula> operands) {
  return Apply(operation, std::vector(operands));
}

}  // namespace internal
}  // namespace copse
