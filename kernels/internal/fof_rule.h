#pragma once

#include "copse/framework/run.h"

namespace copse::internal {

struct FriendsRule {
  using Result = Links;
  static constexpr bool kSymmetric = true;
  static constexpr bool kSelfContained = true;

  Radius reach;

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > reach)
        .OrSummarizeIf(MaxDistance(query, reference) <= reach);
  }

  void BaseCase(const auto& pair, auto& links) const {
    links.LinkIf(pair.distance <= reach, pair);
  }
};

}  // namespace copse::internal
