#pragma once

#include <array>
#include <bit>
#include <memory>

#include "copse/framework/screen/neighbor_screen.h"
#include "copse/framework/traversal/grain_state.h"

namespace copse::internal {

// Runs the base cases that a NeighborScreen chooses. A query is then done if
// its shortlist covers its limit. Otherwise the screen has *missed*, as it does
// when the rule turns down some of the nearest, and the usual walk goes on.
template <class Rule, class Kind, class Space>
class ScreenedStart {
  using State = GrainState<Rule, Kind, Space>;

 public:
  static constexpr bool kServes =
      State::kMayBeSieved && !kSummarizes<Rule, Kind> && !kIsSymmetric<Rule> &&
      (Space::kDimensions == 2 || Space::kDimensions == 3) &&
      std::is_same_v<typename Space::MetricType, Euclidean> &&
      requires(const Rule& rule) {
    rule.ResultWidth();
  };

  ScreenedStart(State& state, const Rule& rule, bool skips_self)
      : state_(state) {
    if constexpr (kServes) k_ = rule.ResultWidth() + (skips_self ? 1 : 0);
  }

  bool Pays(const Node& queries, const Subtree& references) const {
    return k_ > 0 && k_ <= NeighborScreen::kMostNeighbors &&
           NeighborScreen::CanMeasure(queries) && queries.size > kLanes &&
           references.axis_stride <= std::numeric_limits<std::int32_t>::max() &&
           misses_ <= NeighborScreen::kLargestLeaf + screened_ / 4;
  }

  // Returns false, having done nothing, if the query node is too large for the
  // screen. It calls walk(leaf, block, lanes) for the lanes that it misses.
  bool Run(int index, const Subtree& references, int root, auto walk) {
    const auto& queries = state_.queries();
    if (queries[index].node->size > NeighborScreen::kMostQueries) return false;
    count_ = 0;
    if (!ListLeaves(index)) return false;
    if (screen_ == nullptr) {
      screen_ = NeighborScreen::Make(Space::kDimensions,
                                     state_.space().periods(), k_);
    }
    if (!screen_->StartGroup(queries.tree(), *queries[index].node,
                             std::span(nodes_).first(count_), references,
                             root)) {
      misses_ += kLanes / 2;
      return false;
    }
    for (int i = 0; i < count_; ++i) {
      screen_->SearchLeaf(i);
      const auto& leaf = queries[leaves_[i]];
      for (int block = leaf.first_block; block < leaf.end_block; ++block) {
        const auto [points, covered] =
            screen_->ShortlistOf(block - leaf.first_block);
        state_.ListedCases(block, references, points);
        const Mask missed =
            queries.LanesOf(block) && state_.SquaredLimit(block) > covered;
        screened_ += kLanes;
        if (!Any(missed)) [[likely]]
          continue;
        misses_ += std::popcount(missed.bits());
        state_.LeaveOut(points);
        walk(*leaf.node, block, missed);
        state_.LeaveOut({});
      }
    }
    return true;
  }

 private:
  bool ListLeaves(int index) {
    const auto& query = state_.queries()[index];
    if (!query.is_leaf())
      return ListLeaves(query.child) && ListLeaves(query.child + 1);
    if (count_ == NeighborScreen::kMostLeaves) return false;
    leaves_[count_] = index;
    nodes_[count_++] = query.node;
    return true;
  }

  State& state_;
  std::int64_t k_ = 0;
  std::int64_t screened_ = 0;
  std::int64_t misses_ = 0;
  std::unique_ptr<NeighborScreen> screen_;
  int count_ = 0;
  std::array<int, NeighborScreen::kMostLeaves> leaves_;
  std::array<const Node*, NeighborScreen::kMostLeaves> nodes_;
};

}  // namespace copse::internal
