#include "copse/formulas/internal/interpreter.h"

#include <stdexcept>

#include "copse/formulas/formula.h"

namespace copse::internal {
namespace {

// The standard library's functions take one lane at a time.
template <class Function>
[[gnu::noinline]] Reals LaneByLane(const Reals& a, const Reals& b,
                                   Function function) {
  const std::array<double, kLanes> seconds = b.ToArray();
  int lane = 0;
  return Map(a, [&](double first) { return function(first, seconds[lane++]); });
}

// Calls visit(f), where f(a, b, c) does the operation on lanes.
template <class Visit>
void WithFunction(Operation operation, Visit visit) {
  using enum Operation;
#define COPSE_ON_LANES(kOperation, result)                           \
  case kOperation:                                                   \
    return visit([](const Reals& a, [[maybe_unused]] const Reals& b, \
                    [[maybe_unused]] const Reals& c) { return result; });
#define COPSE_BY_LANE(kOperation, result)                                   \
  COPSE_ON_LANES(kOperation,                                                \
                 LaneByLane(a, b, [](double x, [[maybe_unused]] double y) { \
                   return result;                                           \
                 }))
  switch (operation) {
    COPSE_ON_LANES(kAdd, a + b)
    COPSE_ON_LANES(kSubtract, a - b)
    COPSE_ON_LANES(kMultiply, a * b)
    COPSE_ON_LANES(kDivide, a / b)
    COPSE_ON_LANES(kNegate, -a)
    COPSE_ON_LANES(kSquare, a * a)
    COPSE_ON_LANES(kAbs, Abs(a))
    COPSE_ON_LANES(kSqrt, Sqrt(a))
    COPSE_BY_LANE(kArc, Distance(x, true).value())
    COPSE_ON_LANES(kMin, Select(a < b, a, b))
    COPSE_ON_LANES(kMax, Select(a > b, a, b))
    COPSE_ON_LANES(kExp, Exp(a))
    COPSE_ON_LANES(kRoughExp, Select(a * b < -708, 0, RoughExp(a * b)))
    COPSE_ON_LANES(kLog, Log(a))
    COPSE_BY_LANE(kPow, Pow(x, y))
    COPSE_BY_LANE(kSin, Sin(x))
    COPSE_BY_LANE(kCos, Cos(x))
    COPSE_BY_LANE(kTan, Tan(x))
    COPSE_BY_LANE(kAsin, Asin(x))
    COPSE_BY_LANE(kAcos, Acos(x))
    COPSE_BY_LANE(kAtan, Atan(x))
    COPSE_BY_LANE(kAtan2, Atan2(x, y))
    COPSE_ON_LANES(kSelect, Select(a == 0, c, b))
    COPSE_ON_LANES(kLess, Select(a < b, 1.0, 0.0))
    COPSE_ON_LANES(kLessOrEqual, Select(a <= b, 1.0, 0.0))
    COPSE_ON_LANES(kEqual, Select(a == b, 1.0, 0.0))
    COPSE_ON_LANES(kAnd, Min(a, b))
    COPSE_ON_LANES(kOr, Max(a, b))
    COPSE_ON_LANES(kNot, 1 - a)
    default:
      throw std::logic_error("a formula's input was taken for an operation");
  }
#undef COPSE_BY_LANE
#undef COPSE_ON_LANES
}

}  // namespace

[[gnu::flatten]] void Interpret(const Step& step, Reals* workspace,
                                const Reals* constants, int entries) {
  Reals* const result = workspace + step.result;
  const Entries a = EntriesAt(step.operands[0], workspace, constants);
  if (step.operation == Operation::kBroadcast) {
    std::copy_n(reinterpret_cast<const double*>(a.first), entries, result);
    return;
  }
  const Entries b = EntriesAt(step.operands[1], workspace, constants);
  const Entries c = EntriesAt(step.operands[2], workspace, constants);
  WithFunction(step.operation, [&](auto function) {
    for (int i = 0; i < entries; ++i) result[i] = function(a[i], b[i], c[i]);
  });
}

double Compute(Operation operation, double a, double b, double c) {
  double result = 0;
  WithFunction(operation,
               [&](auto function) { result = function(a, b, c).ToArray()[0]; });
  return result;
}

}  // namespace copse::internal
