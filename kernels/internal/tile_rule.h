#pragma once

#include <array>

#include "copse/framework/run.h"
#include "copse/kernels/internal/gauss_grid.h"

namespace copse::internal {

// A square or cube of a GaussGrid's nodes, with the last axis running fastest.
template <int kAxes>
struct TileShape {
  static constexpr int kSide = kAxes == 3 ? 4 : 8;
  static constexpr int kNodes = kAxes == 1 ? 8 : 64;
  static constexpr double kMiddle = (kSide - 1) / 2.0;
  static constexpr Column<"tile", std::array<double, kNodes>> kValues{};
};

// Sums value * exp(-distance^2) over the nodes of the tiles. If the first node
// is at the offset a, node j has the factor exp(-a^2) t^j exp(-(j spacing)^2),
// with t = exp(-2 a spacing). The tile's values include the last of those
// three, which leaves a polynomial in t for each axis.
template <int kAxes>
struct TileRule {
  using Shape = TileShape<kAxes>;
  using Result = double;
  using ReferenceColumns = Columns<Shape::kValues>;
  static constexpr int kDimensions = kAxes;
  static constexpr bool kSelfContained = true;

  GaussGrid::Layout layout;
  double per_bandwidth = 1 / layout.bandwidth;

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(IsBeyondReach(
        [&](int axis) { return MinSeparation(query, reference, axis); }));
  }

  void BaseCase(const auto& pair, Reals& sum) const {
    const Mask is_near =
        !IsBeyondReach([&](int axis) { return Abs(pair.offset(axis)); });
    if (!Any(is_near)) return;
    const auto exp = [&](const Reals& x) {
      return layout.is_rough ? RoughExp(x) : Exp(x);
    };
    std::array<Reals, kAxes> ratios;
    Reals exponent = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      const Reals first =
          Select(is_near, MulAdd(pair.offset(axis), per_bandwidth,
                                 -Shape::kMiddle * layout.spacing), 0);
      exponent = MulAdd(first, -first, exponent);
      ratios[axis] = exp(first * (-2 * layout.spacing));
    }
    const Reals polynomial =
        Polynomial<0>(pair.reference[Shape::kValues], 0, ratios);
    sum += Select(is_near, exp(exponent) * polynomial, 0);
  }

 private:
  // Of all the nodes, given the separations from the tiles' middles.
  auto IsBeyondReach(auto separation) const {
    decltype(separation(0)) squared = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      const auto gap = Max(MulAdd(separation(axis), per_bandwidth,
                                  -Shape::kMiddle * layout.spacing), 0.0);
      squared = MulAdd(gap, gap, squared);
    }
    return squared > layout.reach * layout.reach;
  }

  template <int kAxis>
  static Reals Polynomial(const auto& values, int row, const auto& ratios) {
    if constexpr (kAxis == kAxes) {
      return values[row];
    } else {
      row *= Shape::kSide;
      Reals sum = Polynomial<kAxis + 1>(values, row + Shape::kSide - 1, ratios);
#pragma GCC unroll 8
      for (int j = Shape::kSide - 2; j >= 0; --j) {
        sum = MulAdd(sum, ratios[kAxis],
                     Polynomial<kAxis + 1>(values, row + j, ratios));
      }
      return sum;
    }
  }
};

}  // namespace copse::internal
