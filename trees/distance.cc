#include "copse/trees/distance.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "copse/base/error.h"

namespace copse {
namespace {

// Neighbouring squares often share a root, so length * length will not do.
// Doubles from 0 up are ordered as their bits are, which allows a search that
// widens from that guess, and then a bisection.
double LastSquareWithin(double length, bool on_sphere) {
  const auto within = [&](std::int64_t bits) {
    return Distance(std::bit_cast<double>(bits), on_sphere).value() <= length;
  };
  if (!within(0)) return -1;
  std::int64_t inside = 0;
  std::int64_t outside =
      internal::BitsOf(std::numeric_limits<double>::infinity()) + 1;
  const double chord =
      on_sphere ? 2 * std::sin(Min(length, 180) * (std::numbers::pi / 360))
                : length;
  std::int64_t probe = internal::BitsOf(chord * chord);
  for (std::int64_t step = 1;
       inside < probe && probe < outside && step < 1 << 20; step *= 4) {
    const bool is_inside = within(probe);
    (is_inside ? inside : outside) = probe;
    probe += is_inside ? step : -step;
  }
  while (outside - inside > 1) {
    const std::int64_t middle = inside + (outside - inside) / 2;
    (within(middle) ? inside : outside) = middle;
  }
  return std::bit_cast<double>(inside);
}

}  // namespace

double internal::FirstSquareFrom(double length, bool on_sphere) {
  const double below =
      LastSquareWithin(std::nextafter(length, -kInfinity), on_sphere);
  return below < 0 ? 0 : std::nextafter(below, kInfinity);
}

double internal::DegreesOfChord(double chord) {
  return chord > 2 ? chord : std::asin(chord / 2) * (360 / std::numbers::pi);
}

Radius::Radius(double length) : length_(length) {
  if (!(length >= 0)) {
    throw InputError(fmt::format("a length must be 0 or more, not {}", length));
  }
  const double less = std::nextafter(length, -1);
  last_within_ = {LastSquareWithin(length, false),
                  LastSquareWithin(length, true)};
  last_below_ = {LastSquareWithin(less, false), LastSquareWithin(less, true)};
}

}  // namespace copse
