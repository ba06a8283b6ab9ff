#include "copse/framework/traversal/sieve.h"

#include <cmath>

namespace copse::internal {

// Minkowski's powers are slow, so two other metrics stand in for them. In d
// dimensions, and for p < q, |x|_q <= |x|_p <= d^(1/p - 1/q) |x|_q.
HWY_FLATTEN std::uint32_t SieveByPower(double power, int dimensions,
                                       PointRun queries, unsigned lanes,
                                       const Reals& reach, PointRun references,
                                       int count) {
  const Geometry open{dimensions, {}};
  const auto sieve = [&]<class M>(M metric, const Reals& limit) {
    return Sieve(MetricSpace<kAnyDimensions, M>(open, metric), queries, lanes,
                 limit, references, count);
  };
  const auto widened = [&](double lower_power) {
    return reach * std::pow(dimensions, 2 / lower_power - 2 / power);
  };
  if (power == 1) return sieve(Manhattan(), reach);
  const std::uint32_t near =
      power < 2 ? sieve(Euclidean(), reach) : sieve(Chebyshev(), reach);
  if (near == 0 || power == kInfinity) return near;
  return near & (power < 2 ? sieve(Manhattan(), widened(1))
                           : sieve(Euclidean(), widened(2)));
}

}  // namespace copse::internal
