#include "copse/framework/traversal/node_stats.h"

#include <cstring>
#include <vector>

#include "copse/base/internal/workers.h"
#include "copse/framework/pass/first_error.h"
#include "copse/scheduler/internal/grain.h"
#include "copse/trees/internal/skeleton.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kPointsPerTask = 1 << 12;

// Computes the subtree, apart from the nodes that `is_done`.
template <class IsDone>
void ComputeBelow(const TreeData& tree, int index, IsDone is_done,
                  const std::function<void(int)>& compute) {
  const Node& node = tree.node(index);
  if (is_done(node)) return;
  if (!node.is_leaf()) {
    ComputeBelow(tree, node.child, is_done, compute);
    ComputeBelow(tree, node.child + 1, is_done, compute);
  }
  compute(index);
}

}  // namespace

void ComputeStatsUpwards(PagedTree& paged,
                         const std::function<void(int node)>& compute) {
  const TreeData& tree = paged.tree();
  std::memset(paged.stat(0), 0, tree.skeleton.size() * paged.stat_bytes());
  Together(tree.context, [&] {
    const std::vector<Grain> tasks = CutGrains(tree, kPointsPerTask);
    tree.context.workers().ForEach(std::ssize(tasks), [&](auto task) {
      ComputeBelow(
          tree, tasks[task].node, [](const Node& /*node*/) { return false; },
          compute);
    });
    const auto was_a_task = [](const Node& node) {
      return node.size <= kPointsPerTask || node.is_leaf();
    };
    ComputeBelow(tree, tree.own_root(), was_a_task, compute);
  });

  FirstError error;
  const auto merge = [&](int index) {
    // Ranks with no points are the last ones.
    const int child = tree.node(index).child;
    if (tree.node(child + 1).size == 0) {
      std::memcpy(paged.stat(index), paged.stat(child), paged.stat_bytes());
    } else {
      error.Try([&] { compute(index); });
    }
  };
  SpreadOverSkeleton(
      tree, {paged.stat_bytes(), [&](int index) { return paged.stat(index); },
             merge});
  error.ThrowOnAllRanks(tree.context);
}

}  // namespace copse::internal
