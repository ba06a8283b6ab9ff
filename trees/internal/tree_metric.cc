#include "copse/trees/internal/tree_metric.h"

#include "copse/base/lane_math.h"

namespace copse::internal {

template <class Real>
HWY_FLATTEN Real TreeMetric::AddPower(Real sum, Real largest, Real separation,
                                      double power) {
  constexpr double kMostByProducts = 16;
  const Real higher = Max(largest, separation);
  const Real ratio = Select(higher > 0, Min(largest, separation) / higher, 0.0);
  Real term = ratio;
  if (power <= kMostByProducts && power == static_cast<int>(power)) {
    for (int factors = 1; factors < power; ++factors) term *= ratio;
  } else {
    term = Exp(Log(ratio) * power);
  }
  return Select(separation > largest, sum * term + 1, sum + term);
}

template <class Real>
HWY_FLATTEN Real TreeMetric::RootOf(Real sum, double power) {
  return power == 4 ? Sqrt(Sqrt(sum)) : Exp(Log(sum) * (1 / power));
}

template double TreeMetric::AddPower(double, double, double, double);
template Reals TreeMetric::AddPower(Reals, Reals, Reals, double);
template double TreeMetric::RootOf(double, double);
template Reals TreeMetric::RootOf(Reals, double);

}  // namespace copse::internal
