#include "copse/framework/internal/link_store.h"

#include <bit>

#include "copse/comm/internal/rank_state.h"
#include "copse/framework/groups.h"

namespace copse::internal {

LinkPool::LinkPool(const KdTree& tree) : tree_(tree) {
  if (tree.context().state().roster.is_guest()) {
    guest_forest_.emplace(tree.size(), 0, tree.size());
  } else {
    components_.emplace(tree.context(), tree.owned_points());
  }
}

void LinkPool::HandOver(Bytes& out) {
  AppendSized(out, forest().FarLinks());
  std::vector<std::int64_t> runs;
  for (const auto& [first, end] : forest().TakeFarRuns())
    runs.insert(runs.end(), {first, end - first});
  AppendSized(out, runs);
}

void LinkPool::Absorb(Reader& handed) {
  Forest::Hand hand(forest());
  const auto ends = handed.ReadSized<std::vector<std::int64_t>>();
  for (std::size_t i = 0; i < ends.size(); i += 2)
    hand.Unite(hand.SlotOf(ends[i]), hand.SlotOf(ends[i + 1]));
  const auto runs = handed.ReadSized<std::vector<std::int64_t>>();
  for (std::size_t i = 0; i < runs.size(); i += 2)
    hand.JoinRun(runs[i], runs[i + 1]);
}

Eigen::VectorX<std::int64_t> LinkPool::Collect(bool in_tree_order) {
  if (in_tree_order) return components_->Labels();
  const Groups groups(tree_.context(), components_->Labels(),
                      tree_.owned_points());
  return PlaceRows(tree_.context(),
                   groups.Spread(groups.Least(tree_.owned_ids())),
                   tree_.owned_ids(), tree_.given_points());
}

void ResultStore<Links>::LinkLanes(std::size_t block, const Mask& lanes,
                                   const Node& reference) {
  hand_.JoinRun(reference.first, reference.size);
  waiting_.references[0] = reference.first;
  waiting_.lanes[0] = lanes.bits();
  Take(block, 1);
}

void ResultStore<Links>::LinkNodes(const Node& query, const Node& reference) {
  hand_.JoinRun(query.first, query.size);
  hand_.JoinRun(reference.first, reference.size);
  hand_.Unite(hand_.SlotOf(query.first), hand_.SlotOf(reference.first));
  apart_first_ = -1;
}

void ResultStore<Links>::Take(std::size_t block, int count) {
  const std::int64_t first = blocks_[block].first;
  // Roots that the lanes are known to have had, so most links need no search.
  Integers roots = -1;
  for (int i = 0; i < count; ++i) {
    Forest::Slot root = hand_.RootOf(waiting_.references[i]);
    unsigned lanes = waiting_.lanes[i] & ~(roots == root).bits();
    if (lanes == 0) continue;
    auto known = roots.ToArray();
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      known[lane] = root = hand_.Unite(root, hand_.SlotOf(first + lane));
    }
    roots = Integers::Load(known.data());
  }
  apart_first_ = -1;
}

bool ResultStore<Links>::FindJoined(std::int64_t first, std::int64_t size,
                                    const Node& reference) {
  if (!hand_.IsOneSet(first, size)) {
    apart_first_ = first;
    apart_size_ = size;
    return false;
  }
  return hand_.RootOf(first) == hand_.RootOf(reference.first) &&
         hand_.IsOneSet(reference.first, reference.size);
}

}  // namespace copse::internal
