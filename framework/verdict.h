#pragma once

#include <type_traits>

#include "copse/base/lanes.h"

namespace copse {
namespace internal {

// Stands, in a verdict, for a choice that the rule never makes.
struct Never {};

template <class Condition>
using AsCondition = std::conditional_t<kIsLanes<Condition>, Mask, bool>;

// What `Score` decides for two nodes, or for each lane of a block and a node.
// If both conditions hold, the pair is pruned. If neither does, the engine
// descends into the nodes.
template <class Prune, class Summarize>
struct Verdict {
  template <class Condition>
  auto OrSummarizeIf(const Condition& condition) const {
    return Verdict<Prune, AsCondition<Condition>>{prune, condition};
  }

  // Returns `summarize`, or false if the rule never summarizes.
  auto summarizes() const {
    if constexpr (std::is_same_v<Summarize, Never>) {
      return false;
    } else {
      return summarize;
    }
  }

  Prune prune;
  Summarize summarize;
};

}  // namespace internal

// Says that, where the condition holds, the reference node cannot affect the
// result and may be skipped.
template <class Condition>
auto PruneIf(const Condition& condition) {
  return internal::Verdict<internal::AsCondition<Condition>, internal::Never>{
      condition, {}};
}

// Says that, where the condition holds, all the points of the reference node
// may be accounted for at once.
template <class Condition>
auto SummarizeIf(const Condition& condition) {
  return PruneIf(false).OrSummarizeIf(condition);
}

}  // namespace copse
