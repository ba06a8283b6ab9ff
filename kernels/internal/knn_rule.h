#pragma once

#include <cstdint>

#include "copse/framework/run.h"

namespace copse::internal {

struct KnnRule {
  using Result = Nearest;
  using Bound = Nearest::Bound;
  static constexpr bool kSelfContained = true;

  std::int64_t k;
  Radius reach;

  std::int64_t ResultWidth() const { return k; }

  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }

  auto Score(const auto& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    return PruneIf(least > reach ||
                   query.bound().Excludes(least, reference.lowest_id()));
  }

  void BaseCase(const auto& pair, auto& nearest) const {
    nearest.OfferIf(pair.distance <= reach, pair);
  }
};

}  // namespace copse::internal
