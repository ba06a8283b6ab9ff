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

  static constexpr bool kHasSpace =
      (Space::kDimensions == 2 || Space::kDimensions == 3) &&
      std::is_same_v<typename Space::MetricType, Euclidean>;
  static constexpr bool kIsNearest =
      State::kMayBeSieved && !kSummarizes<Rule, Kind> && !kIsSymmetric<Rule> &&
      requires(const Rule& rule) {
    rule.ResultWidth();
  };
  static constexpr bool kIsWithin = !State::kMayBeSieved &&
                                    kDeclaresBaseCaseRadius<Rule> &&
                                    kDeclaresBaseCase<Rule>;

 public:
  static constexpr bool kServes = kHasSpace && (kIsNearest || kIsWithin);

  ScreenedStart(State& state, const Rule& rule, const auto& filter)
      : state_(state),
        setting_{Space::kDimensions,
                 state.space().periods(),
                 0,
                 SquaredBaseCaseRadius(rule, state.space().on_sphere()),
                 filter.skipped_before(),
                 filter.skips_self()} {
    if constexpr (kIsNearest) {
      setting_.k = Min(rule.ResultWidth(), NeighborScreen::kMostNeighbors + 1) +
                   (filter.skips_self() ? 1 : 0);
    }
  }

  // Whether to screen the query node, or else some of its parts.
  bool Pays(int index, const Subtree& references) const {
    const auto& queries = state_.queries();
    const auto& query = queries[index];
    // A leaf costs the screen the same however few points it has.
    constexpr int kLeastMeanLeaf = 11;
    if (2 * queries[0].node->size < kLeastMeanLeaf * (queries.nodes() + 1))
      return false;
    if constexpr (kIsNearest) {
      if (setting_.k > NeighborScreen::kMostNeighbors ||
          !State::Bounds::IsInfinite(query.bound))
        return false;
    }
    return !IsCrowded(*query.node) && NeighborScreen::CanMeasure(*query.node) &&
           query.node->size > kLanes &&
           references.axis_stride <= std::numeric_limits<std::int32_t>::max() &&
           misses_ <= NeighborScreen::kLargestLeaf + screened_ / 4;
  }

  // Returns false, having done nothing, if the query node is too much for the
  // screen. The usual walk is called for what the screen misses, as
  // visit_leaf(index) or visit_lanes(leaf, block, lanes).
  bool Run(int index, const Subtree& references, int root, auto visit_leaf,
           auto visit_lanes) {
    const auto& queries = state_.queries();
    count_ = 0;
    if (queries[index].node->size > NeighborScreen::kMostQueries ||
        !ListLeaves(index))
      return false;
    if (screen_ == nullptr) screen_ = NeighborScreen::Make(setting_);
    if (!screen_->StartGroup(queries.tree(), *queries[index].node,
                             std::span(nodes_).first(count_), references,
                             root)) {
      misses_ += kLanes / 2;
      return false;
    }
    for (int i = 0; i < count_; ++i) {
      const auto& leaf = queries[leaves_[i]];
      screened_ += leaf.node->size;
      if (IsCrowded(*leaf.node) || !screen_->SearchLeaf(i)) {
        misses_ += kLanes;
        visit_leaf(leaves_[i]);
        continue;
      }
      for (int block = leaf.first_block; block < leaf.end_block; ++block) {
        const auto [points, covered] =
            screen_->ShortlistOf(block - leaf.first_block);
        state_.ListedCases(block, references, points);
        if constexpr (kIsNearest) {
          const Mask missed =
              queries.LanesOf(block) && state_.SquaredLimit(block) > covered;
          if (!Any(missed)) [[likely]]
            continue;
          misses_ += std::popcount(missed.bits());
          state_.LeaveOut(points);
          visit_lanes(*leaf.node, block, missed);
          state_.LeaveOut({});
        }
      }
    }
    return true;
  }

 private:
  // Whether the radius holds so many points that the usual walk is quicker, as
  // it takes some nodes whole. It is judged from the node's own points.
  bool IsCrowded(const Node& node) const {
    if constexpr (kIsNearest) return false;
    constexpr double kMostNeighbors = 120;
    const double share =
        setting_.squared_radius / (double{node.diameter} * node.diameter);
    // The share of a square or a cube that is within the radius of one point.
    const double within =
        Space::kDimensions == 2 ? 6.3 * share : 22 * share * std::sqrt(share);
    return !(within * static_cast<double>(node.size) <= kMostNeighbors);
  }

  bool ListLeaves(int index) {
    const auto& query = state_.queries()[index];
    if (!query.is_leaf())
      return ListLeaves(query.child) && ListLeaves(query.child + 1);
    if (count_ == NeighborScreen::kMostLeaves ||
        query.node->size > NeighborScreen::kLargestLeaf)
      return false;
    leaves_[count_] = index;
    nodes_[count_++] = query.node;
    return true;
  }

  State& state_;
  NeighborScreen::Setting setting_;
  std::int64_t screened_ = 0;
  std::int64_t misses_ = 0;
  std::unique_ptr<NeighborScreen> screen_;
  int count_ = 0;
  std::array<int, NeighborScreen::kMostLeaves> leaves_;
  std::array<const Node*, NeighborScreen::kMostLeaves> nodes_;
};

}  // namespace copse::internal
