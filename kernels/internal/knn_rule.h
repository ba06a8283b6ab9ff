#pragma once

#include <cstdint>

#include "copse/framework/run.h"

namespace copse::internal {

struct KnnRule {
  using Result = Nearest;
  using Bound = Nearest::Bound;
  static constexpr bool kSelfContained = true;

  std::int64_t k;
  Radius max_distance;

  std::int64_t ResultWidth() const { return k; }

  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }

  auto Score(const auto& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    return PruneIf(least > max_distance ||
                   query.bound().Excludes(least, reference.lowest_id()));
  }

  void BaseCase(const auto& pair, auto& nearest) const {
    nearest.OfferIf(pair.distance <= max_distance, pair);
  }
};

}  // namespace copse::internal
