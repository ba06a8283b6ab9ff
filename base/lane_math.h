#pragma once

#include <cstdint>
#include <limits>
#include <numbers>

#include "copse/base/lanes.h"

// Functions for sums that need only agree to rounding. Each takes a double or
// Reals.
namespace copse {
namespace internal {

inline constexpr int kMantissaBits = 52;

// Added to a small number, it leaves the nearest integer in the lowest bits.
inline constexpr double kRounder = 0x1.8p52;

inline std::int64_t ToExponentBits(std::int64_t x) {
  return x << kMantissaBits;
}
inline Integers ToExponentBits(const Integers& x) {
  return FromParts<Integers>(
      [&](int i) { return hn::ShiftLeft<kMantissaBits>(x.parts[i]); });
}

// The Taylor series of the exponential, from this term to the last.
template <int kTerm, int kLast, class Real>
Real ExpSeries(const Real& x, double coefficient = 1) {
  if constexpr (kTerm == kLast) {
    return coefficient;
  } else {
    return MulAdd(ExpSeries<kTerm + 1, kLast>(x, coefficient / (kTerm + 1)), x,
                  coefficient);
  }
}

// For x from -708 to 709.
template <int kDegree, class Real>
Real ExpOfDegree(const Real& x) {
  constexpr double kLn2High = 0x1.62e42fee00000p-1;
  constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  const Real rounded = MulAdd(x, std::numbers::log2e, kRounder);
  const Real twos = rounded - kRounder;
  Real rest = MulAdd(twos, -std::numbers::ln2, x);
  if constexpr (kDegree > 8) {
    rest = MulAdd(twos, -kLn2Low, MulAdd(twos, -kLn2High, x));
  }
  return RealOfBits(BitsOf(ExpSeries<0, kDegree>(rest)) +
                    ToExponentBits(BitsOf(rounded)));
}

template <class Value>
using RealOf = Common<Value, double>;

}  // namespace internal

// To rounding, but 0 below -708 and infinite above 709.
template <class Value>
auto Exp(const Value& value) {
  const internal::RealOf<Value> x = value;
  const auto within = internal::ExpOfDegree<13>(Min(Max(x, -708), 709));
  return Select(x < -708, 0, Select(x <= 709, within, x * kInfinity));
}

inline constexpr double kRoughExpError = 4e-6;

// Twice as quick, and within kRoughExpError of the value. For x up to 709;
// below -708 it stays at about 1e-308.
template <class Value>
auto RoughExp(const Value& x) {
  return internal::ExpOfDegree<5>(Max(x, -708.0));
}

// To rounding. A negative value gives NaN.
template <class Value>
auto Log(const Value& value) {
  using internal::BitsOf;
  using Real = internal::RealOf<Value>;
  const Real given = value;
  // The bits of a subnormal number do not hold its exponent.
  const auto is_tiny = given < 0x1p-1000;
  const Real x = Select(is_tiny, given * 0x1p100, given);
  // As 2^twos * near, with near within a factor of sqrt(2) of 1.
  const auto twos = internal::ShiftRight(
      BitsOf(x) - BitsOf(std::numbers::sqrt2 / 2), internal::kMantissaBits);
  const Real near =
      internal::RealOfBits(BitsOf(x) - internal::ToExponentBits(twos));
  const Real ratio = (near - 1) / (near + 1);
  Real series = 0;
  for (int odd = 21; odd > 0; odd -= 2) {
    series = MulAdd(series, ratio * ratio, 2.0 / odd);
  }
  const Real exponent =
      internal::RealOfBits(twos + BitsOf(internal::kRounder)) -
      Select(is_tiny, internal::kRounder + 100, internal::kRounder);
  const Real at_the_ends = Select(
      x == 0, -kInfinity,
      Select(x > 0, kInfinity, std::numeric_limits<double>::quiet_NaN()));
  return Select(x > 0 && x < kInfinity,
                MulAdd(exponent, std::numbers::ln2, series * ratio),
                at_the_ends);
}

// 1 / Sqrt(x), to rounding, for finite values above 0.
inline double InverseSqrt(double x) { return 1 / std::sqrt(x); }
inline Reals InverseSqrt(const Reals& x) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // The processor's 14 bits, and three terms of the series for what is left.
  Reals guess;
  guess.parts[0].raw = _mm512_maskz_rsqrt14_pd(0xff, x.parts[0].raw);
  const Reals miss = MulAdd(x * guess, guess, -1);
  return MulAdd(guess * miss,
                MulAdd(MulAdd(miss, -5.0 / 16, 3.0 / 8), miss, -0.5), guess);
#else
  return 1 / Sqrt(x);
#endif
}

inline constexpr double kRoughInverseSqrtError = 7e-5;

// Quicker, and within kRoughInverseSqrtError of the value as a share of it. For
// x from 1e-300 to 1e300.
inline double RoughInverseSqrt(double x) { return InverseSqrt(x); }
inline Reals RoughInverseSqrt(const Reals& x) {
  Reals guess;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  guess.parts[0].raw = _mm512_maskz_rsqrt14_pd(0xff, x.parts[0].raw);
  return guess;
#else
  // Halving the bits halves the exponent, and leaves an error of 3.5%. A cubic
  // in that miss mends the rest.
  guess = internal::RealOfBits(
      std::int64_t{0x5fe6eb50c7b537a9} -
      internal::ShiftRightUnsigned(internal::BitsOf(x), 1));
  const Reals miss = MulAdd(x * guess, guess, -1);
  return MulAdd(guess * miss,
                MulAdd(MulAdd(miss, -5.0 / 16, 3.0 / 8), miss, -0.5), guess);
#endif
}

}  // namespace copse
