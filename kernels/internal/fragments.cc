#include "copse/kernels/internal/fragments.h"

#include <atomic>

#include "copse/kernels/internal/on_threads.h"

namespace copse::internal {
namespace {

using Row = ListedEdges::Row;

// For a forest that many threads flatten at once, and none adds to.
Row RootAbove(Row* parents, Row fragment) {
  const auto parent = [&](Row of) { return std::atomic_ref(parents[of]); };
  for (Row above = parent(fragment).load(std::memory_order_relaxed);;) {
    const Row next = parent(above).load(std::memory_order_relaxed);
    if (next == above) return above;
    parent(fragment).store(next, std::memory_order_relaxed);
    fragment = std::exchange(above, next);
  }
}

void LowerTo(double value, double& least) {
  const std::atomic_ref shared(least);
  for (double known = shared.load(std::memory_order_relaxed);
       value < known && !shared.compare_exchange_weak(known, value);) {
  }
}

}  // namespace

Fragments GrowFragments(const KdTree& tree, ListedEdges& edges,
                        std::vector<Slab<Branch>>& branches) {
  const Context& context = tree.context();
  const std::int64_t points = tree.owned_points();
  Fragments fragments{{context, points}, points};
  Row* const of_point = fragments.of_point.data();
  Narrow<Row> parents(context, points);
  Narrow<Row> numbers(context, points);
  Narrow<Row> new_numbers(context, points);
  ForEachIndex(context, points, [&](auto point) { of_point[point] = point; });
  Eigen::VectorXd unlisted = VectorOf(
      context, points, [&](auto point) { return edges.unlisted(point); });
  while (true) {
    const std::int64_t count = fragments.count;
    edges.FindExits(of_point, count);
    ForEachIndex(context, count, [&](std::int64_t fragment) {
      const auto* exit = edges.ExitOf(fragment);
      numbers[fragment] = exit != nullptr && exit->length < unlisted[fragment]
                              ? of_point[exit->to]
                              : fragment;
    });
    // Two that choose each other have chosen one edge. The lower is their root.
    ForEachIndex(context, count, [&](std::int64_t fragment) {
      const Row chosen = numbers[fragment];
      parents[fragment] = numbers[chosen] == fragment
                              ? std::min<Row>(chosen, fragment)
                              : chosen;
    });
    const auto is_root = [&](auto fragment) {
      return parents[fragment] == fragment;
    };
    branches.push_back(
        Kept(context, count, std::not_fn(is_root), [&](auto fragment) {
          return edges.BranchOf(*edges.ExitOf(fragment));
        }));
    const Slab<std::int64_t> roots = Kept(context, count, is_root);
    fragments.count = roots.size();
    Eigen::VectorXd merged = VectorOf(context, roots.size(), [&](auto root) {
      numbers[roots[root]] = root;
      return unlisted[roots[root]];
    });
    ForEachIndex(context, count, [&](std::int64_t fragment) {
      const Row number = numbers[RootAbove(parents.data(), fragment)];
      new_numbers[fragment] = number;
      LowerTo(unlisted[fragment], merged[number]);
    });
    unlisted = std::move(merged);
    ForEachIndex(context, points, [&](auto point) {
      of_point[point] = new_numbers[of_point[point]];
    });
    // Unless a fair share of them has just joined others, few more would.
    if (AllReduce(context, 3 * count - 4 * roots.size()) <= 0) return fragments;
  }
}

}  // namespace copse::internal
