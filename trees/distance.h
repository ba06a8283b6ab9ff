#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include "copse/base/lanes.h"
#include "copse/trees/internal/contraction.h"

namespace copse {
namespace internal {

// A distance's key orders it exactly as its reported value does, and is cheap
// on lanes. In flat space it is that value. On the sphere it is the chord, less
// its last bits, so that no two keys round to one angle.
template <class Real>
Real KeyOfSquare(const Real& squared, bool on_sphere) {
  const Real root = Sqrt(squared);
  return on_sphere ? Min(KeepBits(root, ~std::int64_t{7}), 2.0) : root;
}

// The least square whose distance is reported as `length` or more.
double FirstSquareFrom(double length, bool on_sphere);

// Infinity stays infinite.
double DegreesOfChord(double chord);

template <class Real>
Real ValueOfKey(const Real& key, bool on_sphere) {
  return on_sphere ? Map(key, DegreesOfChord) : key;
}

}  // namespace internal

// A distance, or a bound on one, whose root is not taken until it is asked for.
// Real is double, or Reals for a block of queries.
template <class Real>
class Distance {
 public:
  Distance(const Real& squared, bool on_sphere)
      : squared_(squared), on_sphere_(on_sphere) {}

  // As Copse reports it: on the sphere, in great-circle degrees.
  Real value() const {
    return internal::ValueOfKey(internal::KeyOfSquare(squared_, on_sphere_),
                                on_sphere_);
  }

  // Free of cost. On the sphere, the square of the chord of the unit sphere.
  const Real& squared() const { return squared_; }

  bool on_sphere() const { return on_sphere_; }

  // For Copse's own use. The square of a distance that Copse has measured
  // between two points is never negative or NaN. One from a rule may be.
  static Distance Measured(const Real& squared, bool on_sphere) {
    Distance distance(squared, on_sphere);
    distance.is_measured_ = true;
    return distance;
  }
  bool is_measured() const { return is_measured_; }

 private:
  Real squared_;
  bool on_sphere_;
  bool is_measured_ = false;
};

// Against a number or lanes, a distance is its `value()`, and takes a root.
#define COPSE_COMPARISON(op)                                   \
  template <class Real, std::convertible_to<Reals> Length>     \
  auto operator op(const Distance<Real>& d, const Length& x) { \
    return d.value() op x;                                     \
  }                                                            \
  template <class Real, std::convertible_to<Reals> Length>     \
  auto operator op(const Length& x, const Distance<Real>& d) { \
    return x op d.value();                                     \
  }
COPSE_COMPARISON(<)
COPSE_COMPARISON(<=)
COPSE_COMPARISON(>)
COPSE_COMPARISON(>=)
#undef COPSE_COMPARISON

// The longer of a distance and a length, in flat space. It is reported as
// exactly the one or the other.
template <class Real, class Length>
auto AtLeast(const Distance<Real>& distance, const Length& length) {
  return Distance(Max(distance.squared(), length * length), false);
}

// A length to compare distances with. `distance <= radius` is exactly
// `distance.value() <= radius.value()`, but takes no root; so too <, > and >=.
class Radius {
 public:
  // It takes a search, so make it once, outside the rule's methods. Throws
  // InputError for a negative length or NaN; infinity is allowed.
  explicit Radius(double length);

  double value() const { return length_; }

  // The greatest `squared()` of a distance that is within the radius.
  double squared(bool on_sphere) const { return last_within_[on_sphere]; }

  template <class Real>
  friend auto operator<=(const Distance<Real>& d, const Radius& r) {
    return d.squared() <= r.last_within_[d.on_sphere()];
  }
  template <class Real>
  friend auto operator>(const Distance<Real>& d, const Radius& r) {
    return d.squared() > r.last_within_[d.on_sphere()];
  }
  template <class Real>
  friend auto operator<(const Distance<Real>& d, const Radius& r) {
    return d.squared() <= r.last_below_[d.on_sphere()];
  }
  template <class Real>
  friend auto operator>=(const Distance<Real>& d, const Radius& r) {
    return d.squared() > r.last_below_[d.on_sphere()];
  }
  template <class Real>
  friend auto operator>=(const Radius& r, const Distance<Real>& d) {
    return d <= r;
  }
  template <class Real>
  friend auto operator<(const Radius& r, const Distance<Real>& d) {
    return d > r;
  }
  template <class Real>
  friend auto operator>(const Radius& r, const Distance<Real>& d) {
    return d < r;
  }
  template <class Real>
  friend auto operator<=(const Radius& r, const Distance<Real>& d) {
    return d >= r;
  }

 private:
  double length_;
  // The largest squares that are reported as at most, and as less than, the
  // length: in flat space and on the sphere. -1 where there is none.
  std::array<double, 2> last_within_;
  std::array<double, 2> last_below_;
};

}  // namespace copse
