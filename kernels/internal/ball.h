#pragma once

#include <cmath>
#include <numbers>

namespace copse::internal {

// As a logarithm, since it leaves the range of doubles in many dimensions.
inline double LogBallVolume(int dimensions, double radius) {
  double log_volume = dimensions % 2 == 0 ? 0 : std::numbers::ln2;
  for (int d = dimensions; d > 1; d -= 2) {
    log_volume += std::log(2 * std::numbers::pi / d);
  }
  return log_volume + dimensions * std::log(radius);
}

// The same, for Minkowski's metric of any power.
inline double LogBallVolume(int dimensions, double radius, double power) {
  if (power == 2) return LogBallVolume(dimensions, radius);
  int sign = 0;  // std::lgamma would write a global one.
  return dimensions * (std::log(2 * radius) + lgamma_r(1 + 1 / power, &sign)) -
         lgamma_r(1 + dimensions / power, &sign);
}

}  // namespace copse::internal
