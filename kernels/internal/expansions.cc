#include "copse/kernels/internal/expansions.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace copse::internal {
namespace {

constexpr int kHighestOrder = 8;

using Powers = std::array<int, 3>;

constexpr int OrderOf(const Powers& powers) {
  return powers[0] + powers[1] + powers[2];
}

constexpr int IndexOf(const Powers& powers) {
  const int rest = powers[1] + powers[2];
  return TermsUpTo(OrderOf(powers) - 1) + rest * (rest + 1) / 2 + powers[2];
}

inline constexpr auto kPowers = [] {
  std::array<Powers, TermsUpTo(kHighestOrder)> all{};
  for (int x = 0; x <= kHighestOrder; ++x) {
    for (int y = 0; x + y <= kHighestOrder; ++y) {
      for (int z = 0; x + y + z <= kHighestOrder; ++z)
        all[IndexOf({x, y, z})] = {x, y, z};
    }
  }
  return all;
}();

constexpr int IndexOfSum(int n, int k) {
  return IndexOf({kPowers[n][0] + kPowers[k][0], kPowers[n][1] + kPowers[k][1],
                  kPowers[n][2] + kPowers[k][2]});
}

// IndexOfSum, wherever the sum is a term of the series.
template <int kOrder>
constexpr auto kSums = [] {
  std::array<std::array<std::uint16_t, TermsUpTo(kOrder)>, TermsUpTo(kOrder)>
      all{};
  for (int k = 0; k < TermsUpTo(kOrder); ++k) {
    for (int n = 0; n < TermsUpTo(kOrder - OrderOf(kPowers[k])); ++n)
      all[k][n] = IndexOfSum(n, k);
  }
  return all;
}();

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
template <int kOrder, class Real>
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

// out + the sum of high[n + k] * low[k], over the first terms of `low`.
template <int kOrder, int kLowTerms, int kTerm, class Real>
Real Contracted(const auto& high, const auto& low, const Real& out) {
  constexpr int kFit =
      std::min(kLowTerms, TermsUpTo(kOrder - OrderOf(kPowers[kTerm])));
  // Long sums go in several strands, so that no addition waits for the last.
  constexpr int kStrands = kFit > 16 ? 4 : 1;
  std::array<Real, kStrands> sums;
  Unrolled<kFit>([&](auto k) {
    constexpr int kSum = IndexOfSum(kTerm, k);
    Real& sum = sums[k % kStrands];
    if constexpr (k > 0 && k < kStrands) {
      sum = high[kSum] * low[k];
    } else {
      sum = MulAdd(high[kSum], low[k], k == 0 ? out : sum);
    }
  });
  if constexpr (kStrands == 1) {
    return sums[0];
  } else {
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
}

// That for each of the first terms of `out`.
template <int kOrder, int kOutTerms, int kLowTerms>
void Contract(const auto& high, const auto& low, auto& out) {
  Unrolled<kOutTerms>([&](auto n) {
    out[n] = Contracted<kOrder, kLowTerms, n>(high, low, out[n]);
  });
}

// Calls add(lane, first, terms) with kLanes terms of one lane at a time.
template <int kTerms>
void ForEachRow(auto term, auto add) {
  Unrolled<(kTerms + kLanes - 1) / kLanes>([&](auto group) {
    constexpr int kFirst = group * kLanes;
    std::array<Reals, kLanes> rows;
    Unrolled<kLanes>([&](auto i) {
      if constexpr (kFirst + i < kTerms) {
        rows[i] = term(std::integral_constant<int, kFirst + i>());
      } else {
        rows[i] = 0;
      }
    });
    Transpose(rows);
    Unrolled<kLanes>([&](auto lane) { add(lane, kFirst, rows[lane]); });
  });
}

void AddTo(double* terms, const Reals& added) {
  (Reals::Load(terms) + added).Store(terms);
}

template <std::size_t kTerms>
void AddAllLanes(const Reals& masses, const std::array<Reals, kTerms>& terms,
                 double* to) {
  ForEachRow<kTerms>([&](auto k) { return masses * terms[k]; },
                     [&](int /*lane*/, int first, const Reals& some) {
                       AddTo(to + first, some);
                     });
}

}  // namespace

template <int kOrder>
[[gnu::flatten]] void Series<kOrder>::MassesToMultipoles(
    const Reals& masses, const Triple<Reals>& offset, Multipoles& to) {
  AddAllLanes(masses, Monomials<kOrder - 1>(offset), to.data());
}

template <int kOrder>
[[gnu::flatten]] void Series<kOrder>::ShiftMultipoles(
    const Multipoles& from, const Triple<double>& offset, Multipoles& to) {
  const auto monomials = Monomials<kOrder - 1>(offset);
  for (int k = 0; k < kMultipoles; ++k) {
    for (int n = 0; n < TermsUpTo(kOrder - 1 - OrderOf(kPowers[k])); ++n)
      to[kSums<kOrder>[k][n]] += from[n] * monomials[k];
  }
}

template <int kOrder>
[[gnu::flatten]] void Series<kOrder>::MultipolesToLocals(
    const std::array<const Multipoles*, kLanes>& from,
    const Triple<Reals>& offset, const Reals& inverse,
    const std::array<Locals*, kLanes>& to) {
  std::array<Reals, std::tuple_size_v<Multipoles>> multipoles;
  Unrolled<std::tuple_size_v<Multipoles> / kLanes>([&](auto group) {
    std::array<Reals, kLanes> rows;
    Unrolled<kLanes>([&](auto lane) {
      rows[lane] = Reals::Load(from[lane]->data() + group * kLanes);
    });
    Transpose(rows);
    Unrolled<kLanes>([&](auto i) { multipoles[group * kLanes + i] = rows[i]; });
  });
  const auto derivatives = Derivatives<kOrder>(offset, inverse);
  ForEachRow<kLocals>(
      [&](auto n) {
        return Contracted<kOrder, kMultipoles, n>(derivatives, multipoles,
                                                  Reals(-0.0));
      },
      [&](int lane, int first, const Reals& terms) {
        AddTo(to[lane]->data() + first, terms);
      });
}

template <int kOrder>
[[gnu::flatten]] void Series<kOrder>::MassesToLocals(
    const Reals& masses, const Triple<Reals>& offset, const Reals& inverse,
    Locals& to) {
  AddAllLanes(masses, Derivatives<kOrder>(offset, inverse), to.data());
}

template <int kOrder>
[[gnu::flatten]] void Series<kOrder>::MultipolesToField(
    const Multipoles& from, const Triple<Reals>& offset, const Reals& inverse,
    Field& to) {
  Field field = to;
  Contract<kOrder, 4, kMultipoles>(Derivatives<kOrder>(offset, inverse), from,
                                   field);
  to = field;
}

template <int kOrder>
[[gnu::flatten]] void Series<kOrder>::ShiftLocals(const Locals& from,
                                                  const Triple<double>& offset,
                                                  Locals& to) {
  const auto monomials = Monomials<kOrder>(offset);
  for (int k = 0; k < kLocals; ++k) {
    for (int n = 0; n < TermsUpTo(kOrder - OrderOf(kPowers[k])); ++n)
      to[n] += from[kSums<kOrder>[k][n]] * monomials[k];
  }
}

template <int kOrder>
[[gnu::flatten]] void Series<kOrder>::LocalsToField(const Locals& from,
                                                    const Triple<Reals>& offset,
                                                    Field& to) {
  Contract<kOrder, 4, kLocals>(from, Monomials<kOrder>(offset), to);
}

template struct Series<3>;
template struct Series<5>;
template struct Series<8>;

}  // namespace copse::internal
