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

constexpr int TermsUpTo(int order) {
  return (order + 1) * (order + 2) * (order + 3) / 6;
}

template <class Real>
using Triple = std::array<Real, 3>;

// The field and its gradient, for a block of bodies.
using Field = std::array<Reals, 4>;

// The terms with n + k up to kOrder. Each offset is the target's centre less
// the source's, and `inverse` is g there. The functions add to their last
// argument.
template <int kOrder>
struct Series {
  // Zeros fill the terms up to whole lanes.
  template <int kTerms>
  using Padded = std::array<double, (kTerms + kLanes - 1) / kLanes * kLanes>;

  // Those of the last order would add to the potential alone, and are left out.
  static constexpr int kMultipoles = TermsUpTo(kOrder - 1);
  static constexpr int kLocals = TermsUpTo(kOrder);
  using Multipoles = Padded<kMultipoles>;
  using Locals = Padded<kLocals>;

  static void MassesToMultipoles(const Reals& masses,
                                 const Triple<Reals>& offset, Multipoles& to);
  static void ShiftMultipoles(const Multipoles& from,
                              const Triple<double>& offset, Multipoles& to);
  // With a pair of cells on each lane.
  static void MultipolesToLocals(
      const std::array<const Multipoles*, kLanes>& from,
      const Triple<Reals>& offset, const Reals& inverse,
      const std::array<Locals*, kLanes>& to);
  static void MassesToLocals(const Reals& masses, const Triple<Reals>& offset,
                             const Reals& inverse, Locals& to);
  static void MultipolesToField(const Multipoles& from,
                                const Triple<Reals>& offset,
                                const Reals& inverse, Field& to);
  static void ShiftLocals(const Locals& from, const Triple<double>& offset,
                          Locals& to);
  static void LocalsToField(const Locals& from, const Triple<Reals>& offset,
                            Field& to);
};

}  // namespace copse::internal
