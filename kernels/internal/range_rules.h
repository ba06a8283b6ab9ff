#pragma once

#include <cstdint>

#include "copse/framework/run.h"

namespace copse::internal {

struct RangeCountRule {
  using Result = std::int64_t;
  static constexpr bool kSelfContained = true;

  Radius radius;

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius)
        .OrSummarizeIf(MaxDistance(query, reference) <= radius);
  }

  void Summarize(const auto& /*query*/, const auto& reference,
                 auto& count) const {
    count += reference.size();
  }

  void BaseCase(const auto& pair, auto& count) const {
    count += CountIf(pair.distance <= radius);
  }
};

struct RangeListRule {
  using Record = double;
  static constexpr bool kSelfContained = true;

  Radius radius;

  RangeCountRule CountingRule() const { return {radius}; }

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius);
  }

  void BaseCase(const auto& pair, auto& list) const {
    const Mask within = pair.distance <= radius;
    if (Any(within)) list.EmitIf(within, pair, pair.distance.value());
  }
};

}  // namespace copse::internal
