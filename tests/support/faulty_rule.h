#pragma once

#include <cstdint>
#include <stdexcept>

#include "copse/framework/run.h"

namespace copse::test {

// Counts the points within a radius, itself included, and in its Global the
// queries that were run. It may throw in one place, on meeting one point.
struct FaultyRule {
  enum Place {
    kNowhere,
    kLeafStat,
    kStart,
    kScore,
    kBaseCase,
    kFinish,
    kCombine
  };

  using Result = std::int64_t;
  using Global = std::int64_t;
  using ReferenceStat = int;
  static constexpr int kDimensions = 1;

  Radius radius;
  Place place = kNowhere;
  std::int64_t id = 0;
  bool self_pairs = true;

  void ThrowIf(Place here, bool is_met) const {
    if (here == place && is_met)
      throw std::domain_error("the rule's own words");
  }

  void LeafStat(const auto& leaf, int& /*stat*/) const {
    for (int i = 0; i < leaf.size(); ++i)
      ThrowIf(kLeafStat, leaf[i].id() == id);
  }
  void MergeStats(const auto& /*node*/, const auto& /*left*/,
                  const auto& /*right*/, int& /*stat*/) const {}

  void Start(const auto& query, auto& /*count*/) const {
    ThrowIf(kStart, query.Count(query.id() == id) > 0);
  }

  auto Score(const auto& query, const auto& reference) const {
    ThrowIf(kScore, Any(query.lowest_id() == 0));
    return PruneIf(place != kBaseCase &&
                   MinDistance(query, reference) > radius);
  }

  void BaseCase(const auto& pair, auto& count, Global& /*queries*/) const {
    ThrowIf(kBaseCase, pair.reference.id() == id &&
                           pair.query.Count(pair.query.id() == id) > 0);
    count += CountIf(pair.distance <= radius);
  }

  void Finish(const auto& query, auto& /*count*/, Global& queries) const {
    ThrowIf(kFinish, query.Count(query.id() == id) > 0);
    queries += query.size();
  }

  void Combine(Global& sum, const Global& part) const {
    ThrowIf(kCombine, true);
    sum += part;
  }
};

}  // namespace copse::test
