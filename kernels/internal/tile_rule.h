#pragma once

#include <array>
#include <span>
#include <vector>

#include "copse/framework/run.h"
#include "copse/kernels/internal/gauss_grid.h"

namespace copse::internal {

// A square or cube of a GaussGrid's nodes, with the last axis running fastest.
template <int kAxes>
struct TileShape {
  static constexpr int kSide = kAxes == 3 ? 4 : 8;
  static constexpr int kNodes = kAxes == 1 ? 8 : 64;
  static constexpr double kMiddle = (kSide - 1) / 2.0;
  static constexpr Column<"tile", std::vector<double>> kValues{};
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

  // Each step is a loop of its own, so that several tiles are under way at
  // once.
  void LeafCase(const auto& query, const auto& leaf, Reals& sum) const {
    struct Near {
      std::array<Reals, kAxes> ratios;  // At first, the offsets.
      Reals factor;
      int tile;
    };
    constexpr int kAtOnce = 16;
    std::array<Near, kAtOnce> near;
    for (int begin = 0; begin < leaf.size(); begin += kAtOnce) {
      int count = 0;
      for (int i = begin; i < Min(begin + kAtOnce, leaf.size()); ++i) {
        const auto offset = [&](int axis) {
          return OffsetTo(query, leaf[i][axis], axis);
        };
        const Mask is_near =
            !IsBeyondReach([&](int axis) { return Abs(offset(axis)); });
        for (int axis = 0; axis < kAxes; ++axis)
          near[count].ratios[axis] =
              Select(is_near, FromFirstNode(offset(axis)), 0);
        near[count].factor = Select(is_near, 1.0, 0.0);
        near[count].tile = i;
        count += Any(is_near) ? 1 : 0;
      }
      const auto take_exponentials = [&](auto exp) {
        for (auto& [ratios, factor, tile] : std::span(near).first(count)) {
          Reals exponent = 0;
          for (Reals& ratio : ratios) {
            exponent = MulAdd(ratio, -ratio, exponent);
            ratio = exp(ratio * (-2 * layout.spacing));
          }
          factor *= exp(exponent);
        }
      };
      layout.is_rough
          ? take_exponentials([](const Reals& x) { return RoughExp(x); })
          : take_exponentials([](const Reals& x) { return Exp(x); });
      Reals added = 0;
      for (const auto& [ratios, factor, tile] : std::span(near).first(count))
        added =
            MulAdd(factor, Polynomial<0>(leaf[tile][Shape::kValues], 0, ratios),
                   added);
      sum += added;
    }
  }

 private:
  // In bandwidths, from an offset to a tile's middle.
  auto FromFirstNode(const auto& offset) const {
    return MulAdd(offset, per_bandwidth, -Shape::kMiddle * layout.spacing);
  }

  // Of all the nodes, given the separations from the tiles' middles.
  auto IsBeyondReach(auto separation) const {
    decltype(separation(0)) squared = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      const auto gap = Max(FromFirstNode(separation(axis)), 0.0);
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
