#pragma once

#include <concepts>
#include <type_traits>

#include "copse/base/lanes.h"

namespace copse {

// A metric computes a distance from the separation of two points on each axis:
//
//   total = 0;
//   for (each axis) total = metric.Add(total, separation, axis);
//   the square of the distance = metric.Squared(total);
//
// A separation is never negative. In a periodic box it is measured to the
// nearest image. Both methods must accept doubles and Reals, and give the same
// bits for either. Neither method's result may fall when an argument rises, not
// even through rounding. That lets Copse get exact bounds for boxes from the
// same two methods.
//
// A metric may also have `RoughAdd`, a quicker `Add` for Reals. The squared
// distance that it leads to must be within one part in 2^31 of the exact one.
// It is used only to rule out pairs.
template <class M>
concept Metric = std::is_trivially_copyable_v<M> &&
    requires(const M& metric, double x, const Reals& lanes) {
  { metric.Squared(metric.Add(x, x, 0)) } -> std::same_as<double>;
  { metric.Squared(metric.Add(lanes, lanes, 0)) } -> std::same_as<Reals>;
};

// The square root of the sum of the squared separations. This is the default.
struct Euclidean {
  template <class Real>
  Real Add(const Real& total, const Real& separation, int /*axis*/) const {
    return total + separation * separation;
  }
  Reals RoughAdd(const Reals& total, const Reals& separation,
                 int /*axis*/) const {
    return MulAdd(separation, separation, total);
  }
  template <class Real>
  Real Squared(const Real& total) const {
    return total;
  }
};

// The sum of the separations. Squaring a double and taking the root gives back
// the same double, so the reported distance is exactly that sum.
struct Manhattan {
  template <class Real>
  Real Add(const Real& total, const Real& separation, int /*axis*/) const {
    return total + separation;
  }
  template <class Real>
  Real Squared(const Real& total) const {
    return total * total;
  }
};

// The largest of the separations.
struct Chebyshev {
  template <class Real>
  Real Add(const Real& total, const Real& separation, int /*axis*/) const {
    return Max(total, separation);
  }
  template <class Real>
  Real Squared(const Real& total) const {
    return total * total;
  }
};

}  // namespace copse
