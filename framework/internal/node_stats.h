#pragma once

#include <functional>
#include <new>

#include "copse/framework/internal/rule_traits.h"
#include "copse/trees/internal/page.h"

namespace copse::internal {

// Collective. Calls `compute` for every node that has points, children first,
// with the statistics of other ranks' nodes arriving in between.
void ComputeStatsUpwards(TreeReading& reading,
                         const std::function<void(int node)>& compute);

// Collective. Fills in the rule's statistic of one side, if it has one.
template <class Side, class Rule>
void ComputeStats(const Rule& rule, TreeReading& reading) {
  using Stat = typename Side::Stat;
  if constexpr (!std::is_same_v<Stat, Absent>) {
    const Metric<Side::kDimensions> metric(reading.tree().geometry);
    const Subtree& tree = reading.local();
    const auto view = [&](int index) {
      return NodeView<Side>(metric, tree.node(index), reading.stat(index));
    };
    ComputeStatsUpwards(reading, [&](int index) {
      const Node& node = tree.node(index);
      Stat& stat = *new (reading.stat(index)) Stat{};
      if (node.is_leaf()) {
        rule.LeafStat(LeafView<Side>(metric, node, tree, node.first, node.size),
                      stat);
      } else {
        rule.MergeStats(view(index), view(node.child), view(node.child + 1),
                        stat);
      }
    });
  }
}

}  // namespace copse::internal
