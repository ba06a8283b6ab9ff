#pragma once

#include <array>

#include "copse/framework/run.h"

// Cartesian Taylor series of g(r) = 1 / sqrt(r^2 + softening^2), in three
// dimensions. A term has a power of each axis, written n or k; terms are
// ordered by their total power.
//
//   multipoles  M[k] = sum of mass * (centre - place)^k / k!
//   derivatives D[k] = the k-th derivative of g, at target - source
//   locals      L[n] = sum over k of D[n + k] * M[k]
//
// The field near the target is the sum of L[n] * offset^n / n!.
namespace copse::internal {

inline constexpr int kOrder = 5;

constexpr int TermsUpTo(int order) {
  return (order + 1) * (order + 2) * (order + 3) / 6;
}

// Those of the last order would add to the potential alone, and are left out.
using Multipoles = Eigen::Vector<double, TermsUpTo(kOrder - 1)>;
using Locals = Eigen::Vector<double, TermsUpTo(kOrder)>;

template <class Real>
using Triple = std::array<Real, 3>;

// The field and its gradient, for a block of bodies.
using Field = std::array<Reals, 4>;

// Each offset is the target's centre less the source's. The functions add to
// their last argument.
void ShiftMultipoles(const Multipoles& from, const Triple<double>& offset,
                     Multipoles& to);
void MultipolesToLocals(const Multipoles& from, const Triple<double>& offset,
                        double inverse, Locals& to);
void MultipolesToField(const Multipoles& from, const Triple<Reals>& offset,
                       const Reals& inverse, Field& to);
void ShiftLocals(const Locals& from, const Triple<double>& offset, Locals& to);
void LocalsToField(const Locals& from, const Triple<Reals>& offset, Field& to);
void MassToMultipoles(double mass, const Triple<double>& offset,
                      Multipoles& to);

}  // namespace copse::internal
