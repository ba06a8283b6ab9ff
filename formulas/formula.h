#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <type_traits>
#include <utility>

#include "copse/base/lane_math.h"
#include "copse/formulas/internal/operation.h"
#include "copse/trees/distance.h"

// Numbers and conditions that depend on a pair of points. Their operators
// compute nothing: they record what is to be computed. See docs/formulas.md.
namespace copse {

class Condition;
class Formula;

namespace internal {

struct Expression;

template <class T>
concept Symbolic = std::same_as<T, Formula>;
template <class T>
concept Recorded = Symbolic<T> || std::same_as<T, Condition>;
template <class T>
concept Operand =
    Recorded<T> || std::is_arithmetic_v<T> || std::same_as<T, Radius>;
template <class A, class B>
concept EitherSymbolic = Operand<A> && Operand<B> &&
    (Symbolic<A> || Symbolic<B>);
template <class A, class B>
concept EitherRecorded = Operand<A> && Operand<B> &&
    (Recorded<A> || Recorded<B>);
template <class T>
concept Truth = std::same_as<T, bool> || std::same_as<T, Condition>;

// Returns the operation's result, simplified where that changes none of its
// bits.
Formula Apply(Operation operation, std::initializer_list<Formula> operands);

}  // namespace internal

// Stands for a number that each pair has. A plain number converts to a Formula,
// and so does a Condition, as 1 or 0. Copies are cheap.
class Formula {
 public:
  Formula() : Formula(0.0) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> Formula(Number value)  // NOLINT
      : Formula(std::is_integral_v<Number> &&
                        static_cast<long double>(value) < 0x1p63L
                    ? Constant(static_cast<std::int64_t>(value))
                    : Constant(static_cast<double>(value))) {}
  Formula(const Condition& condition);                        // NOLINT
  Formula(const Radius& radius) : Formula(radius.value()) {}  // NOLINT

  // These two mirror the methods of a rule's Distance. For a pair's distance,
  // `squared()` takes no square root, and on the sphere it is the square of the
  // chord.
  Formula value() const { return *this; }
  Formula squared() const;

  Formula operator+() const { return *this; }
  template <class Other>
  Formula& operator+=(const Other& other) {
    return *this = *this + other;
  }
  template <class Other>
  Formula& operator-=(const Other& other) {
    return *this = *this - other;
  }
  template <class Other>
  Formula& operator*=(const Other& other) {
    return *this = *this * other;
  }
  template <class Other>
  Formula& operator/=(const Other& other) {
    return *this = *this / other;
  }

  // This conversion exists only to give a helpful compile error when a formula
  // is passed to a function such as std::exp. It is to long double because a
  // conversion to double would make `flag ? formula : 1.0` ambiguous.
  template <std::same_as<long double> Number>
  operator Number() const {  // NOLINT
    static_assert(!std::is_arithmetic_v<Number>,
                  "A formula stands for the values of all pairs, so it is no "
                  "plain number. Use copse::Exp, copse::Abs and the like in "
                  "place of std::exp and std::abs, and keep it in an `auto` "
                  "or a copse::Formula.");
    return 0;
  }

  // For Copse's own use.
  explicit Formula(std::shared_ptr<const internal::Expression> expression)
      : expression_(std::move(expression)) {}
  const internal::Expression* operator->() const { return expression_.get(); }

 private:
  static Formula Constant(double value);
  static Formula Constant(std::int64_t value);

  std::shared_ptr<const internal::Expression> expression_;
};

// Stands for a truth value that each pair has. A bool converts to a Condition.
class Condition {
 public:
  template <std::same_as<bool> Bool>
  Condition(Bool value) : indicator_(value) {}  // NOLINT

  // This conversion exists only to give a helpful compile error.
  template <bool kIsOneValue = false>
  explicit operator bool() const {
    static_assert(kIsOneValue,
                  "A condition stands for all pairs, so `if`, `?:`, std::min "
                  "and std::max cannot test it. Use copse::Select(condition, "
                  "yes, no), copse::Min or copse::Max.");
    return false;
  }

  Condition& operator&=(const Condition& other);
  Condition& operator|=(const Condition& other);

  friend Condition operator!(const Condition& a) {
    return Of(internal::Apply(internal::Operation::kNot, {a.indicator_}));
  }

  // Returns a formula that is 1 where the condition holds, and 0 elsewhere.
  const Formula& indicator() const { return indicator_; }

  // For Copse's own use. The formula must be 0 or 1 for every pair.
  static Condition Of(Formula indicator) {
    Condition condition = false;
    condition.indicator_ = std::move(indicator);
    return condition;
  }

 private:
  Formula indicator_;
};

inline Formula CountIf(const Condition& condition) {
  return condition.indicator();
}

#define COPSE_OF_TWO_CONDITIONS(name, kOperation)               \
  template <internal::Truth A, internal::Truth B>               \
  Condition name(const A& a, const B& b) {                      \
    return Condition::Of(internal::Apply(                       \
        internal::Operation::kOperation,                        \
        {Condition(a).indicator(), Condition(b).indicator()})); \
  }
COPSE_OF_TWO_CONDITIONS(operator&&, kAnd)
COPSE_OF_TWO_CONDITIONS(operator||, kOr)
COPSE_OF_TWO_CONDITIONS(operator==, kEqual)
#undef COPSE_OF_TWO_CONDITIONS

#define COPSE_COMPARISON(op, kOperation, first, second)                       \
  template <class A, class B>                                                 \
  requires internal::EitherSymbolic<A, B> Condition operator op(const A& a,   \
                                                                const B& b) { \
    return Condition::Of(                                                     \
        internal::Apply(internal::Operation::kOperation, {first, second}));   \
  }
COPSE_COMPARISON(<, kLess, a, b)
COPSE_COMPARISON(>, kLess, b, a)
COPSE_COMPARISON(<=, kLessOrEqual, a, b)
COPSE_COMPARISON(>=, kLessOrEqual, b, a)
COPSE_COMPARISON(==, kEqual, a, b)
#undef COPSE_COMPARISON

template <class A, class B>
requires internal::EitherSymbolic<A, B> Condition operator!=(const A& a,
                                                             const B& b) {
  return !(a == b);
}
template <internal::Truth A, internal::Truth B>
Condition operator!=(const A& a, const B& b) {
  return !(a == b);
}

#define COPSE_OF_TWO_NUMBERS(name, kOperation)                       \
  template <class A, class B>                                        \
  requires internal::EitherRecorded<A, B>                            \
  auto name(const A& a, const B& b) {                                \
    return internal::Apply(internal::Operation::kOperation, {a, b}); \
  }
COPSE_OF_TWO_NUMBERS(operator+, kAdd)
COPSE_OF_TWO_NUMBERS(operator-, kSubtract)
COPSE_OF_TWO_NUMBERS(operator*, kMultiply)
COPSE_OF_TWO_NUMBERS(operator/, kDivide)
COPSE_OF_TWO_NUMBERS(Min, kMin)
COPSE_OF_TWO_NUMBERS(Max, kMax)
COPSE_OF_TWO_NUMBERS(Pow, kPow)
COPSE_OF_TWO_NUMBERS(Atan2, kAtan2)
#undef COPSE_OF_TWO_NUMBERS

#define COPSE_OF_ONE_NUMBER(name, kOperation)                     \
  template <class Value>                                          \
  requires internal::Symbolic<Value>                              \
  auto name(const Value& x) {                                     \
    return internal::Apply(internal::Operation::kOperation, {x}); \
  }
COPSE_OF_ONE_NUMBER(operator-, kNegate)
COPSE_OF_ONE_NUMBER(Abs, kAbs)
COPSE_OF_ONE_NUMBER(Sqrt, kSqrt)
COPSE_OF_ONE_NUMBER(Exp, kExp)
COPSE_OF_ONE_NUMBER(Log, kLog)
COPSE_OF_ONE_NUMBER(Sin, kSin)
COPSE_OF_ONE_NUMBER(Cos, kCos)
COPSE_OF_ONE_NUMBER(Tan, kTan)
COPSE_OF_ONE_NUMBER(Asin, kAsin)
COPSE_OF_ONE_NUMBER(Acos, kAcos)
COPSE_OF_ONE_NUMBER(Atan, kAtan)
#undef COPSE_OF_ONE_NUMBER

namespace internal {
Condition SelectCondition(const Condition& test, const Condition& yes,
                          const Condition& no);
}  // namespace internal

// Returns `yes` where the condition holds, and `no` elsewhere. They must be two
// numbers or two conditions.
template <class Test, class Yes, class No>
requires std::same_as<Test, Condition> || internal::EitherSymbolic<Yes, No>
auto Select(const Test& test, const Yes& yes, const No& no) {
  const Condition& condition = test;
  if constexpr (internal::Truth<Yes> && internal::Truth<No>) {
    return internal::SelectCondition(condition, yes, no);
  } else {
    return internal::Apply(internal::Operation::kSelect,
                           {condition.indicator(), yes, no});
  }
}

template <class Value>
requires internal::Symbolic<Value>
auto InverseSqrt(const Value& x) { return 1 / Sqrt(x); }

// These overloads let the same functions take plain numbers. Angles are in
// radians.
inline double Pow(double x, double y) { return std::pow(x, y); }
inline double Sin(double x) { return std::sin(x); }
inline double Cos(double x) { return std::cos(x); }
inline double Tan(double x) { return std::tan(x); }
inline double Asin(double x) { return std::asin(x); }
inline double Acos(double x) { return std::acos(x); }
inline double Atan(double x) { return std::atan(x); }
inline double Atan2(double y, double x) { return std::atan2(y, x); }

}  // namespace copse
