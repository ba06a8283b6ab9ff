#pragma once

#include <cmath>
#include <numbers>

#include "copse/base/lanes.h"

namespace copse::internal {

// How much the square of an arc of the unit sphere exceeds that of its chord,
// given the latter or a bound on it. It never falls as that rises.
template <class Real>
Real ArcExcess(const Real& bound) {
  // Boxes around unit vectors may be further apart than any chord is long.
  const Real chord_square = Min(bound, 4.0);
  // The arc's square is the sum of 2 s^n / (n^2 C(2n, n)), from n = 1.
  constexpr int kTerms = 10;
  constexpr double kMostBySeries = 0.1;
  Real series = 0;
#pragma GCC unroll 10
  for (int n = kTerms; n >= 1; --n) {
    const double ratio = n * n / ((2.0 * n + 1) * (2 * n + 2));
    series = (series + 1) * (ratio * chord_square);
  }
  if (!Any(chord_square > kMostBySeries)) return series * chord_square;
  const Real direct = Map(chord_square, [](double square) {
    const double arc = 2 * std::asin(std::sqrt(Max(square, 0)) / 2);
    return arc * arc - square;
  });
  return Select(chord_square > kMostBySeries, direct, series * chord_square);
}

// The integral of kernel(arc / width) over the unit sphere, over width^2. The
// kernel is smooth up to `end`, and negligible beyond.
double SphereIntegral(double width, double end, auto kernel) {
  constexpr int kSteps = 4096;
  const double step = Min(end, std::numbers::pi / width) / kSteps;
  double sum = 0;
  // Boole's rule. The integrand is 0 at the start.
  for (int i = 1; i <= kSteps; ++i) {
    const double weight = i == kSteps  ? 7
                          : i % 2 == 1 ? 32
                          : i % 4 == 2 ? 12
                                       : 14;
    sum += weight * kernel(i * step) * (std::sin(i * step * width) / width);
  }
  return 2 * std::numbers::pi * sum * (2 * step / 45);
}

}  // namespace copse::internal
