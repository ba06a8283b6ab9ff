#pragma once

#include "copse/kernels/gravity.h"
#include "copse/kernels/internal/newton_law.h"

namespace copse::internal {

// Gravity's series take high powers of lengths, which leave the range of
// doubles long before the answer does. So the bodies are taken to units in
// which their spacing and their masses are near 1. The units are powers of two,
// and change no digit of the answer.
class GravityUnits {
 public:
  // Collective. The bodies have weights.
  GravityUnits(const KdTree& bodies, double softening);

  // In these units.
  const KdTree& bodies() const { return bodies_; }
  const NewtonLaw& law() const { return law_; }

  // Collective. A GravityRule's results, in the caller's units. Throws
  // InputError if one of them is beyond the range of doubles.
  GravityField FieldOf(const Matrix<double>& results) const;

 private:
  void ScaleLengths();
  void ScaleMasses();

  KdTree bodies_;
  NewtonLaw law_;
  // Of the powers of two by which lengths and masses have been multiplied.
  int length_exponent_ = 0;
  int mass_exponent_ = 0;
};

}  // namespace copse::internal
