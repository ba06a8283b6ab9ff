#pragma once

#include "copse/framework/verdict.h"
#include "copse/framework/views.h"

namespace copse::internal {

// Takes the pairs that are within a distance. It is all that many formulas ask,
// and then no program need run. A Filter has the same methods.
struct Reach {
  // Lanes that are `known` to be pruned need no further test.
  template <class Known = bool>
  auto Prunes(const auto& /*query*/, const auto& /*reference*/,
              const auto& least, const Known& known = false) const {
    return least.squared() > squared || known;
  }

  auto Summarizes(const auto& /*query*/, const auto& /*reference*/,
                  const auto& most, const auto& /*is_pruned*/) const {
    return most.squared() <= squared;
  }

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference).squared() > squared)
        .OrSummarizeIf(MaxDistance(query, reference).squared() <= squared);
  }

  // The lanes for which a reference is a pair.
  Mask Takes(const auto& pair) const {
    return pair.distance.squared() <= squared;
  }

  // Calls visit(lanes, pair) for at least those references of the leaf that are
  // a pair on some lanes.
  void ForEachPair(const auto& query, const auto& leaf, auto visit) const {
    copse::ForEachPair(query, leaf, [&, reach = *this](const auto& pair) {
      visit(reach.Takes(pair), pair);
    });
  }

  double squared = kInfinity;
};

}  // namespace copse::internal
