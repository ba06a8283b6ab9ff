#pragma once

#include <functional>
#include <new>

#include "copse/framework/contract/traits.h"
#include "copse/trees/internal/page.h"

namespace copse::internal {

// Collective. Calls `compute` for every node that has points, children first,
// with the statistics of other ranks' nodes arriving in between.
void ComputeStatsUpwards(PagedTree& paged,
                         const std::function<void(int node)>& compute);

// Collective. Fills in the rule's statistic of one side, if it has one.
template <class Side, class Rule>
void ComputeStats(const Rule& rule, const typename Side::Space& space,
                  PagedTree& paged) {
  using Stat = typename Side::Stat;
  if constexpr (!std::is_same_v<Stat, Absent>) {
    const Subtree& tree = paged.local();
    const auto view = [&](int index) {
      return NodeView<Side>(space, tree.node(index), paged.stat(index));
    };
    ComputeStatsUpwards(paged, [&](int index) {
      const Node& node = tree.node(index);
      Stat& stat = *new (paged.stat(index)) Stat{};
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
