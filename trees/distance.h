#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include "copse/base/lanes.h"
#include "copse/trees/internal/contraction.h"

namespace copse {
namespace internal {

// Returns the key of a distance. Keys are ordered exactly as the reported
// distances are, and are cheap to compute on lanes. In flat space the key is
// the distance itself. On the sphere it is the chord with its last bits
// cleared, so that no two keys round to the same angle.
template <class Real>
Real KeyOfSquare(const Real& squared, bool on_sphere) {
  const Real root = Sqrt(squared);
  return on_sphere ? Min(KeepBits(root, ~std::int64_t{7}), 2.0) : root;
}

// Returns the smallest squared distance that is reported as `length` or more.
double FirstSquareFrom(double length, bool on_sphere);

// Converts a chord of the unit sphere to an angle. Infinity stays infinite.
double DegreesOfChord(double chord);

template <class Real>
Real ValueOfKey(const Real& key, bool on_sphere) {
  return on_sphere ? Map(key, DegreesOfChord) : key;
}

}  // namespace internal

// A distance, or a bound on one. It is stored as a square, and the square root
// is taken only if you ask for the value. Real is double, or Reals for a block
// of queries.
template <class Real>
class Distance {
 public:
  Distance(const Real& squared, bool on_sphere)
      : squared_(squared), on_sphere_(on_sphere) {}

  // The distance as Copse reports it. On the sphere, it is the great-circle
  // angle in degrees.
  Real value() const {
    return internal::ValueOfKey(internal::KeyOfSquare(squared_, on_sphere_),
                                on_sphere_);
  }

  // The squared distance, which costs nothing to get. On the sphere, it is the
  // square of the chord of the unit sphere.
  const Real& squared() const { return squared_; }

  bool on_sphere() const { return on_sphere_; }

  // For Copse's own use. Marks a distance that Copse has measured between two
  // points, whose square is never negative or NaN. A square that a rule
  // supplies may be either.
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

// Comparing a distance with a number, or with lanes, compares its `value()`,
// and so takes a square root.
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

// Returns the larger of a distance and a length. Its `value()` is exactly one
// or the other. It is not for use on the sphere.
template <class Real, class Length>
auto AtLeast(const Distance<Real>& distance, const Length& length) {
  return Distance(Max(distance.squared(), length * length), false);
}

// A length with which distances can be compared quickly. `distance <= radius`
// gives exactly the same answer as `distance.value() <= radius.value()`, but
// takes no square root. The same holds for <, > and >=.
class Radius {
 public:
  // Making a Radius is slow, so do it once, outside the rule's methods. Throws
  // InputError if the length is negative or NaN. Infinity is allowed.
  explicit Radius(double length);

  double value() const { return length_; }

  // Returns the largest `squared()` of any distance that is within the radius.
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
  // The largest squares that are reported as at most the length, and as less
  // than it. Each array has the value for flat space and then that for the
  // sphere. It is -1 if there is no such square.
  std::array<double, 2> last_within_;
  std::array<double, 2> last_below_;
};

}  // namespace copse
