#pragma once

#include <type_traits>

#include "copse/base/lanes.h"

namespace copse {
namespace internal {

// In a verdict, a choice that the rule never makes.
struct Never {};

template <class Condition>
using AsCondition = std::conditional_t<kIsLanes<Condition>, Mask, bool>;

// What `Score` says of two nodes, or of each lane of a block and a node.
// Pruning wins over summarizing. Where neither holds, the engine descends.
template <class Prune, class Summarize>
struct Verdict {
  template <class Condition>
  auto OrSummarizeIf(const Condition& condition) const {
    return Verdict<Prune, AsCondition<Condition>>{prune, condition};
  }

  // `summarize`, or false if the rule never does.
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

// The reference node has nothing to give where the condition holds.
template <class Condition>
auto PruneIf(const Condition& condition) {
  return internal::Verdict<internal::AsCondition<Condition>, internal::Never>{
      condition, {}};
}

// The reference node may be taken as a whole where the condition holds.
template <class Condition>
auto SummarizeIf(const Condition& condition) {
  return PruneIf(false).OrSummarizeIf(condition);
}

}  // namespace copse
