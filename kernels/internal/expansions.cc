#include "copse/kernels/internal/expansions.h"

#include <utility>

namespace copse::internal {
namespace {

constexpr int kMultipoles = Multipoles::SizeAtCompileTime;
constexpr int kLocals = Locals::SizeAtCompileTime;

using Powers = std::array<int, 3>;

constexpr int OrderOf(const Powers& powers) {
  return powers[0] + powers[1] + powers[2];
}

constexpr int IndexOf(const Powers& powers) {
  const int rest = powers[1] + powers[2];
  return TermsUpTo(OrderOf(powers) - 1) + rest * (rest + 1) / 2 + powers[2];
}

inline constexpr auto kPowers = [] {
  std::array<Powers, TermsUpTo(kOrder)> all{};
  for (int x = 0; x <= kOrder; ++x) {
    for (int y = 0; x + y <= kOrder; ++y) {
      for (int z = 0; x + y + z <= kOrder; ++z)
        all[IndexOf({x, y, z})] = {x, y, z};
    }
  }
  return all;
}();

constexpr int IndexOfSum(int n, int k) {
  return IndexOf({kPowers[n][0] + kPowers[k][0], kPowers[n][1] + kPowers[k][1],
                  kPowers[n][2] + kPowers[k][2]});
}

// The axis of a term's lowest power above 0.
constexpr int AxisOf(int term) {
  int best = -1;
  for (int axis = 0; axis < 3; ++axis) {
    const int power = kPowers[term][axis];
    if (power > 0 && (best < 0 || power < kPowers[term][best])) best = axis;
  }
  return best;
}

constexpr int Lowered(int term, int axis) {
  Powers powers = kPowers[term];
  --powers[axis];
  return IndexOf(powers);
}

// Calls step(i) for each i below the count, with i a constant.
template <int kCount, class Step>
void Unrolled(Step step) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    (step(std::integral_constant<int, kIndex>()), ...);
  }
  (std::make_integer_sequence<int, kCount>());
}

// offset^k / k!
template <int kHighest, class Real>
auto Monomials(const Triple<Real>& offset) {
  std::array<Real, TermsUpTo(kHighest)> terms;
  terms[0] = 1;
  Unrolled<TermsUpTo(kHighest) - 1>([&](auto before) {
    constexpr int kTerm = before + 1;
    constexpr int kAxis = AxisOf(kTerm);
    constexpr int kLower = Lowered(kTerm, kAxis);
    terms[kTerm] =
        terms[kLower] * (offset[kAxis] * (1.0 / kPowers[kTerm][kAxis]));
  });
  return terms;
}

// By the recurrence of McMurchie and Davidson, which holds for any function of
// r^2. `inverse` is g itself.
template <class Real>
auto Derivatives(const Triple<Real>& offset, const Real& inverse) {
  std::array<Real, kOrder + 1> radial = {inverse};
  const Real square = inverse * inverse;
  for (int m = 1; m <= kOrder; ++m)
    radial[m] = radial[m - 1] * (square * (1 - 2 * m));
  std::array<Real, TermsUpTo(kOrder)> terms;
  Unrolled<kOrder + 1>([&](auto order) {
    Unrolled<TermsUpTo(order) - 1>([&](auto back) {
      constexpr int kTerm = TermsUpTo(decltype(order)::value) - 1 - back;
      constexpr int kAxis = AxisOf(kTerm);
      constexpr int kLower = Lowered(kTerm, kAxis);
      terms[kTerm] = offset[kAxis] * terms[kLower];
      if constexpr (constexpr int kPower = kPowers[kLower][kAxis]; kPower > 0) {
        constexpr int kLowest = Lowered(kLower, kAxis);
        terms[kTerm] = MulAdd(terms[kLowest], kPower, terms[kTerm]);
      }
    });
    terms[0] = radial[kOrder - order];
  });
  return terms;
}

// out[n] += high[n + k] * low[k], for the first terms of `out` and of `low`.
template <int kOutTerms, int kLowTerms>
void Contract(const auto& high, const auto& low, auto& out) {
  Unrolled<kLowTerms>([&](auto k) {
    constexpr int kFit = TermsUpTo(kOrder - OrderOf(kPowers[k]));
    Unrolled<(kFit < kOutTerms ? kFit : kOutTerms)>([&](auto n) {
      constexpr int kSum = IndexOfSum(n, decltype(k)::value);
      out[n.value] = MulAdd(high[kSum], low[k.value], out[n.value]);
    });
  });
}

}  // namespace

[[gnu::flatten]] void MassToMultipoles(double mass,
                                       const Triple<double>& offset,
                                       Multipoles& to) {
  to += mass * Multipoles::Map(Monomials<kOrder - 1>(offset).data());
}

[[gnu::flatten]] void ShiftMultipoles(const Multipoles& from,
                                      const Triple<double>& offset,
                                      Multipoles& to) {
  const auto monomials = Monomials<kOrder - 1>(offset);
  Unrolled<kMultipoles>([&](auto k) {
    Unrolled<TermsUpTo(kOrder - 1 - OrderOf(kPowers[k]))>([&](auto n) {
      constexpr int kSum = IndexOfSum(n, decltype(k)::value);
      to[kSum] += from[n.value] * monomials[k];
    });
  });
}

[[gnu::flatten]] void MultipolesToLocals(const Multipoles& from,
                                         const Triple<double>& offset,
                                         double inverse, Locals& to) {
  std::array<double, kLocals> added{};
  Contract<kLocals, kMultipoles>(Derivatives(offset, inverse), from, added);
  to += Locals::Map(added.data());
}

[[gnu::flatten]] void MultipolesToField(const Multipoles& from,
                                        const Triple<Reals>& offset,
                                        const Reals& inverse, Field& to) {
  Field field = to;
  Contract<4, kMultipoles>(Derivatives(offset, inverse), from, field);
  to = field;
}

[[gnu::flatten]] void ShiftLocals(const Locals& from,
                                  const Triple<double>& offset, Locals& to) {
  Contract<kLocals, kLocals>(from, Monomials<kOrder>(offset), to);
}

[[gnu::flatten]] void LocalsToField(const Locals& from,
                                    const Triple<Reals>& offset, Field& to) {
  Contract<4, kLocals>(from, Monomials<kOrder>(offset), to);
}

}  // namespace copse::internal
