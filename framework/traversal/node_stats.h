#pragma once

#include <functional>

#include "copse/framework/contract/traits.h"
#include "copse/trees/internal/page.h"

namespace copse::internal {

// Collective. Calls `compute` for every node that has points, children first,
// with the statistics of other ranks' nodes arriving in between.
void ComputeStatsUpwards(PagedTree& paged,
                         const std::function<void(int node)>& compute);

// `width` gives the length of a statistic that is a Row.
template <class Stat, class Rule>
std::size_t StatBytes(const Rule& rule, auto width) {
  if constexpr (StatLayout<Stat>::kIsRow) {
    return sizeof(typename StatLayout<Stat>::Element) * width(rule);
  } else {
    return std::is_same_v<Stat, Absent> ? 0 : sizeof(Stat);
  }
}

template <class Rule>
std::size_t QueryStatBytes(const Rule& rule) {
  return StatBytes<QueryStatOf<Rule>>(
      rule, [](const auto& of) { return of.QueryStatWidth(); });
}

template <class Rule>
std::size_t ReferenceStatBytes(const Rule& rule) {
  return StatBytes<ReferenceStatOf<Rule>>(
      rule, [](const auto& of) { return of.ReferenceStatWidth(); });
}

// Collective. Fills in the rule's statistic of one side, if it has one.
template <class Side, class Rule>
void ComputeStats(const Rule& rule, const typename Side::Space& space,
                  PagedTree& paged) {
  using Stat = typename Side::Stat;
  if constexpr (!std::is_same_v<Stat, Absent>) {
    if (paged.stat_bytes() == 0) return;
    const Subtree& tree = paged.local();
    const auto view = [&](int index) {
      return NodeView<Side>(space, tree.node(index), paged.stat(index));
    };
    ComputeStatsUpwards(paged, [&](int index) {
      const Node& node = tree.node(index);
      auto&& stat =
          StatLayout<Stat>::Start(paged.stat(index), paged.stat_bytes());
      if (node.is_leaf()) {
        rule.LeafStat(LeafView<Side>(space, node, tree, node.first, node.size),
                      stat);
      } else {
        rule.MergeStats(view(index), view(node.child), view(node.child + 1),
                        stat);
      }
    });
  }
}

}  // namespace copse::internal
