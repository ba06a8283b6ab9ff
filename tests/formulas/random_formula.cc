#include "copse/tests/formulas/random_formula.h"

#include <fmt/format.h>

#include <cmath>

#include "copse/formulas/internal/expression.h"

namespace copse::test {
namespace {

RandomNumber ConstantNumber(double value) {
  return {value, [=](auto, auto) { return value; }, fmt::format("{}", value)};
}

// Applies one generic function to the formulas and to the plain values.
template <class Result, class Operation, class... Operand>
Result Both(const char* format, Operation operation,
            const Operand&... operands) {
  return {operation(operands.formula...),
          [=, ... plain = operands.plain](auto q, auto r) {
            return operation(plain(q, r)...);
          },
          fmt::format(fmt::runtime(format), operands.text...)};
}

}  // namespace

#define COPSE_OF_ONE(result) \
  Both<RandomNumber>(        \
      #result " of x = ({})", [](const auto& x) { return result; }, x)
#define COPSE_OF_TWO(Result, result)    \
  Both<Result>(                         \
      #result " of a = ({}), b = ({})", \
      [](const auto& a, const auto& b) { return result; }, a, b)

double RandomFormulas::SomeValue(const RandomNumber& number) {
  const int query = Below(static_cast<int>(case_.queries.rows()));
  return number.plain(query, Below(static_cast<int>(case_.references.rows())));
}

RandomNumber RandomFormulas::Leaf() {
  const FormulaCase& all = case_;
  const int axis = Below(all.dimensions);
  const bool of_query = Below(2) == 0;
  const FormulaPoint& point = of_query ? pair_.query : pair_.reference;
  const CasePoints& points = of_query ? all.queries : all.references;
  const auto of_point = [&](const Formula& formula, const std::string& name,
                            auto value_of) -> RandomNumber {
    return {formula,
            [=](auto q, auto r) {
              return static_cast<double>(value_of(of_query ? q : r));
            },
            (of_query ? "query " : "reference ") + name};
  };
  switch (Below(12)) {
    case 0:
    case 1:
      return {pair_.distance,
              [&](auto q, auto r) { return all.distances(q, r); }, "distance"};
    case 2:
      return {pair_.distance.squared(),
              [&](auto q, auto r) { return all.squares(q, r); }, "squared"};
    case 3:
    case 4:
      return {pair_.offset(axis),
              [&, axis](auto q, auto r) { return all.Offset(q, r, axis); },
              fmt::format("offset {}", axis)};
    case 5:
      return of_point(
          point[axis], fmt::format("axis {}", axis),
          [&, axis](auto i) { return points.coordinates(i, axis); });
    case 6:
      return of_point(point.id(), "id", [](auto i) { return i; });
    case 7:
      return of_point(point[kMass], "mass",
                      [&](auto i) { return points.masses[i]; });
    case 8:
      return of_point(point["odd"], "odd",
                      [&](auto i) { return points.odd[i]; });
    case 9:
      return of_point(point[kLabel], "label",
                      [&](auto i) { return points.labels[i]; });
    case 10:
      return of_point(
          point[kVelocity][axis % 2], fmt::format("velocity {}", axis % 2),
          [&, axis](auto i) { return points.velocities(i, axis % 2); });
    default: {
      const std::vector<double> constants = {
          0,  -0.0, 1,      -1,    2,         0.1,        0.25,
          -3, 50,   1e-300, 1e300, kInfinity, -kInfinity, std::nan("")};
      return ConstantNumber(
          constants[Below(static_cast<int>(constants.size()))]);
    }
  }
}

RandomNumber RandomFormulas::Function(const RandomNumber& x) {
  switch (Below(17)) {
    case 0:
      return COPSE_OF_ONE(-x);
    case 1:
      return COPSE_OF_ONE(Abs(x));
    case 2:
      return COPSE_OF_ONE(Sqrt(x));
    case 3:
      return COPSE_OF_ONE(Exp(x));
    case 4:
      return COPSE_OF_ONE(Exp(-x / 0.01));
    case 5:
      return COPSE_OF_ONE(Log(x));
    case 6:
      return COPSE_OF_ONE(Sin(7 * x));
    case 7:
      return COPSE_OF_ONE(Cos(5 * x));
    case 8:
      return COPSE_OF_ONE(Tan(4 * x));
    case 9:
      return COPSE_OF_ONE(Asin(x));
    case 10:
      return COPSE_OF_ONE(Acos(x));
    case 11:
      return COPSE_OF_ONE(Atan(x));
    case 12:
      return COPSE_OF_ONE(x * x);
    case 13:
      return COPSE_OF_ONE(1 / x);
    case 14:
      return COPSE_OF_ONE(Pow(x, 1.7));
    case 15:
      return COPSE_OF_ONE(Pow(x, -21));
    default:
      return COPSE_OF_ONE(Max(0.3 - x, 0));
  }
}

RandomNumber RandomFormulas::Combination(const RandomNumber& a,
                                         const RandomNumber& b) {
  switch (Below(11)) {
    case 0:
    case 1:
      return COPSE_OF_TWO(RandomNumber, a + b);
    case 2:
      return COPSE_OF_TWO(RandomNumber, a - b);
    case 3:
    case 4:
      return COPSE_OF_TWO(RandomNumber, a * b);
    case 5:
    case 6:
      return COPSE_OF_TWO(RandomNumber, a / b);
    case 7:
      return COPSE_OF_TWO(RandomNumber, Min(a, b));
    case 8:
      return COPSE_OF_TWO(RandomNumber, Max(a, b));
    case 9:
      return COPSE_OF_TWO(RandomNumber, Atan2(a, b));
    default:
      // A small constant power is done by products, which round differently.
      if (b.formula->is_constant()) return a;
      return COPSE_OF_TWO(RandomNumber, Pow(a, b));
  }
}

RandomNumber RandomFormulas::Number(int depth) {
  const int shape = depth == 0 ? 0 : Below(10);
  if (shape == 0) return Leaf();
  const RandomNumber a = Number(depth - 1);
  if (shape <= 3) return Function(a);
  const RandomNumber b = Number(depth - 1);
  if (shape <= 8) return Combination(a, b);
  return Both<RandomNumber>(
      "Select({}, {}, {})",
      [](const auto&... parts) { return Select(parts...); }, Test(depth - 1), a,
      b);
}

RandomCondition RandomFormulas::Comparison(int depth) {
  const RandomNumber a = Number(depth);
  const RandomNumber b =
      Below(3) == 0 ? Number(depth) : ConstantNumber(SomeValue(a));
  switch (Below(8)) {
    case 0:
    case 1:
      return COPSE_OF_TWO(RandomCondition, a < b);
    case 2:
    case 3:
      return COPSE_OF_TWO(RandomCondition, a <= b);
    case 4:
      return COPSE_OF_TWO(RandomCondition, a > b);
    case 5:
      return COPSE_OF_TWO(RandomCondition, a >= b);
    case 6:
      return COPSE_OF_TWO(RandomCondition, a == b);
    default:
      return COPSE_OF_TWO(RandomCondition, a != b);
  }
}

RandomCondition RandomFormulas::Test(int depth) {
  const int shape = depth == 0 ? 0 : Below(7);
  if (shape <= 2) return Comparison(depth);
  const RandomCondition a = Test(depth - 1);
  const RandomCondition b = Test(Below(depth));
  switch (shape) {
    case 3:
      return COPSE_OF_TWO(RandomCondition, a && b);
    case 4:
      return COPSE_OF_TWO(RandomCondition, a || b);
    case 5:
      return COPSE_OF_TWO(RandomCondition, !a && b);
    default:
      return COPSE_OF_TWO(RandomCondition, a != b);
  }
}

#undef COPSE_OF_ONE
#undef COPSE_OF_TWO

}  // namespace copse::test
