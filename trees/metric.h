#pragma once

#include <concepts>
#include <type_traits>

#include "copse/base/lanes.h"

namespace copse {

// A way to measure distance, from how far apart two points are on each axis:
//
//   total = 0;
//   for (each axis) total = metric.Add(total, separation, axis);
//   the square of the distance = metric.Squared(total);
//
// A separation is 0 or more, and is taken at the nearest image in a box. Both
// methods take doubles or Reals, and give the same bits for either. Neither may
// give less when an argument grows, not even by rounding. Copse then gets exact
// bounds for boxes from the same two methods.
//
// A metric may also have `RoughAdd`, a quicker `Add` for Reals whose square is
// within one part in 2^31 of the exact one. It only filters pairs.
template <class M>
concept Metric = std::is_trivially_copyable_v<M> &&
    requires(const M& metric, double x, const Reals& lanes) {
  { metric.Squared(metric.Add(x, x, 0)) } -> std::same_as<double>;
  { metric.Squared(metric.Add(lanes, lanes, 0)) } -> std::same_as<Reals>;
};

// The root of the sum of the squared separations. It is the default.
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

// The sum of the separations. The root of a double's square is that double
// again, so the distance is reported as exactly that sum.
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
