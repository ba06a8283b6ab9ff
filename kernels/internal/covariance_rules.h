#pragma once

#include <array>
#include <tuple>

#include "copse/kernels/internal/nearest_rule.h"

namespace copse::internal {

// The covariance of each point and its neighbours, in three dimensions.
struct SumsCovariance {
  // The axes' variances, and then each axis's covariance with the next.
  using Values = std::tuple<std::array<double, 3>, std::array<double, 3>>;
  static constexpr int kDimensions = 3;

  // Neighbours come in one order on any ranks, so the sums have the same bits.
  // They are of offsets from the point, which lose nothing far from the origin.
  void Finish(const auto& /*query*/, const auto& neighbors,
              Values& values) const {
    std::array<double, 3> sums{};
    std::array<double, 3> squares{};
    std::array<double, 3> mixed{};
    for (const auto& pair : neighbors) {
      const std::array offset = {pair.offset(0), pair.offset(1),
                                 pair.offset(2)};
      for (int a = 0; a < 3; ++a) {
        sums[a] += offset[a];
        squares[a] += offset[a] * offset[a];
        mixed[a] += offset[a] * offset[(a + 1) % 3];
      }
    }
    const double share = 1.0 / (neighbors.size() + 1);
    for (int a = 0; a < 3; ++a) {
      std::get<0>(values)[a] =
          (squares[a] - sums[a] * (sums[a] * share)) * share;
      std::get<1>(values)[a] =
          (mixed[a] - sums[a] * (sums[(a + 1) % 3] * share)) * share;
    }
  }
};

struct CovarianceOfNearestRule : FindsNearest, SumsCovariance {
  using Result = FromNeighbors<Nearest, Values>;
};

struct CovarianceWithinRule : SumsCovariance {
  using Result = FromNeighbors<AllOffered, Values>;
  static constexpr bool kSelfContained = true;

  Radius radius;

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius);
  }
  void BaseCase(const auto& pair, auto& neighbors) const {
    neighbors.OfferIf(pair.distance <= radius, pair);
  }
};

}  // namespace copse::internal
