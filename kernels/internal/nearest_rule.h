#pragma once

#include <cstdint>

#include "copse/framework/run.h"

namespace copse::internal {

// The search for the k nearest. A rule adds its `Result`, and any `Finish`.
struct FindsNearest {
  using Bound = Nearest::Bound;
  static constexpr bool kSelfContained = true;

  std::int64_t k;

  std::int64_t ResultWidth() const { return k; }
  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(query.bound().Excludes(MinDistance(query, reference),
                                          reference.lowest_id()));
  }
  void BaseCase(const auto& pair, auto& nearest) const { nearest.Offer(pair); }
};

// The distance to the k-th nearest point, without a list of the others.
struct CoreDistanceRule : FindsNearest {
  using Result = LastOfNearest;
  static constexpr bool kAnyMetric = true;
};

// The positions of the k nearest, with ties going to the lower position.
struct NearestPositionsRule : FindsNearest {
  using Result = Nearest;
  static constexpr bool kAnyMetric = true;

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(query.bound().Excludes(MinDistance(query, reference),
                                          reference.position()));
  }
  void BaseCase(const auto& pair, auto& nearest) const {
    nearest.OfferAs(pair, pair.reference.position());
  }
};

// The mean distance to the k nearest.
struct MeanDistanceRule : FindsNearest {
  using Result = FromNeighbors<Nearest, double>;
  static constexpr bool kAnyMetric = true;

  void Finish(const auto& /*query*/, const auto& neighbors,
              double& mean) const {
    for (const auto& pair : neighbors) mean += pair.distance.value();
    mean /= neighbors.size();
  }
};

}  // namespace copse::internal
