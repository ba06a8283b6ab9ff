#pragma once

#include "copse/trees/metric.h"

namespace copse::internal {

// The metric of a tree's space, which is chosen at run time. One compiled
// traversal then serves them all. It is a `Metric` only if the power is 2, and
// `MetricSpace` calls `SquaredByPower` otherwise.
struct TreeMetric : Euclidean {
  bool operator==(const TreeMetric& other) const {
    return power == other.power && is_cosine == other.is_cosine;
  }
  bool is_euclidean() const { return *this == TreeMetric(); }
  // Whether it takes powers, whose rounding need not keep their order.
  bool is_minkowski() const {
    return power != 1 && power != 2 && power != kInfinity;
  }

  // Between unit vectors, 1 - cos is half the squared Euclidean distance.
  template <class Real>
  Real Squared(const Real& total) const {
    if (!is_cosine) return total;
    const Real distance = Min(total * 0.5, 2.0);
    return distance * distance;
  }

  // No pair within the limit has a greater squared Euclidean distance, but for
  // rounding. A negative limit stays so. The power is 2.
  Reals EuclideanLimit(const Reals& limit) const {
    if (!is_cosine) return limit;
    return Select(limit >= 4, kInfinity,
                  Select(limit < 0, limit, 2 * Sqrt(limit + 0x1p-1000)));
  }

  // The offsets may have either sign. Minkowski's sum is kept in units of the
  // largest separation so far, so no power leaves the range of doubles, and an
  // offset along one axis is reported exactly.
  auto SquaredByPower(int dimensions, auto offset) const {
    auto largest = Abs(offset(0));
    const bool takes_powers = is_minkowski();
    decltype(largest) sum = takes_powers ? 1 : largest;
    for (int axis = 1; axis < dimensions; ++axis) {
      const auto separation = Abs(offset(axis));
      sum = takes_powers ? AddPower(sum, largest, separation, power)
                         : sum + separation;
      largest = Max(largest, separation);
    }
    const auto distance = takes_powers ? largest * RootOf(sum, power)
                          : power == 1 ? sum
                                       : largest;
    return distance * distance;
  }

  // Minkowski's squares are within this share of the true ones.
  static constexpr double kMinkowskiError = 0x1p-36;

  double power = 2;
  bool is_cosine = false;

 private:
  // For double and Reals, with the same bits.
  template <class Real>
  static Real AddPower(Real sum, Real largest, Real separation, double power);
  template <class Real>
  static Real RootOf(Real sum, double power);
};

}  // namespace copse::internal
