#pragma once

#include <array>
#include <tuple>

#include "copse/kernels/internal/nearest_rule.h"

namespace copse::internal {

// The normal, the eigenvalues and the curvature.
using Plane = std::tuple<std::array<double, 3>, std::array<double, 3>, double>;

// The normal is turned so as not to point away from `towards`.
Plane PlaneOf(const Eigen::Matrix3d& covariance,
              const Eigen::Vector3d& towards);

struct FitsPlanes {
  static constexpr int kDimensions = 3;

  bool has_viewpoint;
  std::array<double, 3> viewpoint;

  // Neighbours come in one order on any ranks, so the sums have the same bits.
  // They are of offsets from the point, which lose nothing far from the origin.
  void Finish(const auto& query, const auto& neighbors, Plane& plane) const {
    std::array<double, 3> sums{};
    std::array<double, 6> products{};
    for (const auto& pair : neighbors) {
      const std::array offset = {pair.offset(0), pair.offset(1),
                                 pair.offset(2)};
      for (int a = 0, place = 0; a < 3; ++a) {
        sums[a] += offset[a];
        for (int b = 0; b <= a; ++b) products[place++] += offset[a] * offset[b];
      }
    }
    const double share = 1.0 / (neighbors.size() + 1);
    Eigen::Matrix3d covariance;
    Eigen::Vector3d towards(0, 0, 1);
    for (int a = 0, place = 0; a < 3; ++a) {
      for (int b = 0; b <= a; ++b) {
        covariance(a, b) = covariance(b, a) =
            (products[place++] - sums[a] * (sums[b] * share)) * share;
      }
      if (has_viewpoint) towards[a] = viewpoint[a] - query[a];
    }
    plane = PlaneOf(covariance, towards);
  }
};

struct PlaneOfNearestRule : FindsNearest, FitsPlanes {
  using Result = FromNeighbors<Nearest, Plane>;
};

struct PlaneWithinRule : FitsPlanes {
  using Result = FromNeighbors<AllOffered, Plane>;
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
