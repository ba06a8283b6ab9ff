#pragma once

#include <bit>
#include <mutex>
#include <span>
#include <utility>

#include "copse/framework/pass/delivery.h"
#include "copse/framework/traversal/pair_filter.h"
#include "copse/framework/traversal/query_tree.h"
#include "copse/framework/traversal/sieve.h"
#include "copse/framework/views.h"

namespace copse::internal {

struct ProductPlan;

// What the grains of one pass share on a rank.
template <class Rule, class Kind, class Space>
struct PassState {
  const Rule& rule;
  Kind& kind;
  Space space;
  PairFilter<kIsSymmetric<Rule>> filter;
  const Node* own_root;  // Of the references.
  std::int64_t queries;  // Of all ranks.
  std::int64_t references;
  bool in_tree_order;
  GlobalOf<Rule>& global;
  const ProductPlan* products = nullptr;  // Null unless they screen the pairs.
  std::mutex mutex{};                     // For `global`.
};

// A grain's queries with their running results, and every call of the rule that
// changes those. A traversal decides which of the calls to make.
template <class Rule, class Kind, class Space>
class GrainState {
 public:
  using Views = RuleViews<Rule, Space>;
  using Bounds = typename Views::Bounds;
  using Store = typename Kind::Store;

  // Whether base cases beyond the store's `SquaredLimit` change nothing, so
  // that the sieve may leave them out.
  static constexpr bool kMayBeSieved = kDeclaresSquaredLimit<Store> &&
                                       kDeclaresBaseCase<Rule> &&
                                       kHasBound<Rule> && !kHasGlobal<Rule>;

  // Whether matrix products may choose the base cases.
  static constexpr bool kMayMultiply =
      Space::kDimensions == kAnyDimensions &&
      (Space::kHasTreeMetric ||
       std::is_same_v<typename Space::MetricType,
                      Euclidean>)&&(kMayBeSieved ||
                                    kDeclaresBaseCaseRadius<Rule>);

  GrainState(PassState<Rule, Kind, Space>& pass, const Subtree& queries,
             int root)
      : pass_(pass),
        rule_(pass.rule),
        queries_(pass.space, queries, root),
        store_(pass.kind, std::as_const(queries_)),
        global_(StartingGlobal(rule_)),
        waiting_pairs_(pass.space) {
    if constexpr (kDeclaresStart<Rule>) {
      for (int block = 0; block < queries_.blocks(); ++block) {
        store_.Update(block, queries_.LanesOf(block), [&](auto& result) {
          rule_.Start(queries_.block(block), result);
        });
      }
    }
    for (int query = queries_.nodes() - 1; query >= 0; --query) {
      RefreshBound(query);
    }
  }

  const QueryTree<Rule, Space>& queries() const { return queries_; }
  const Space& space() const { return queries_.space(); }
  std::int64_t computed_pairs() const { return computed_pairs_; }

  // Whether the store knows that these pairs can change nothing.
  bool IsSettled(PositionRange queries, const Node& reference) {
    if constexpr (kDeclaresIsSettled<Store>) {
      return store_.IsSettled(queries,
                              PositionRange{reference.first, reference.size});
    } else {
      return false;
    }
  }

  typename Bounds::OfBlock BlockBound(int block) {
    if constexpr (kHasBound<Rule>) {
      const auto& result = store_.Read(block);
      return rule_.BoundOf(queries_.block(block), result);
    } else {
      return {};
    }
  }

  // The block as `Score` sees it, with its latest bound.
  typename Views::ScoredBlock ViewToScore(const Space& space, int block) {
    return ViewToScore(space, block, queries_.LanesOf(block));
  }
  typename Views::ScoredBlock ViewToScore(const Space& space, int block,
                                          const Mask& active) {
    if constexpr (kDeclaresRefresh<Store>) store_.Refresh(block);
    return queries_.ViewBlock(space, block, active, BlockBound(block));
  }

  // Base cases with greater squares change nothing.
  Reals SquaredLimit(int block) {
    const double fixed = SquaredBaseCaseRadius(rule_, space().on_sphere());
    if constexpr (kMayBeSieved) {
      if constexpr (kDeclaresRefresh<Store>) store_.Refresh(block);
      return Min(store_.SquaredLimit(block), fixed);
    } else {
      return fixed;
    }
  }

  // Sets a node's bound from its blocks, or from its children's bounds.
  void RefreshBound(int index) {
    if constexpr (kHasBound<Rule>) {
      auto& query = queries_[index];
      if (!query.is_leaf()) {
        query.bound = Bounds::Looser(queries_[query.child].bound,
                                     queries_[query.child + 1].bound);
        return;
      }
      const auto loosest = [&](int block) {
        if constexpr (kDeclaresRefresh<Store>) store_.Refresh(block);
        return Bounds::Loosest(BlockBound(block), queries_.LanesOf(block));
      };
      query.bound = loosest(query.first_block);
      for (int block = query.first_block + 1; block < query.end_block;
           ++block) {
        query.bound = Bounds::Looser(query.bound, loosest(block));
      }
    }
  }

  // Runs the base cases of a block's active lanes and a leaf of `tree`.
  void BaseCases(const Space& space, int block, const Mask& active,
                 const Subtree& tree, const Node& leaf, PairsVisited visited) {
    const QueryBlock& span = queries_.span(block);
    const std::int64_t end = leaf.first + leaf.size;
    for (std::int64_t at = leaf.first, step = leaf.size; at < end; at += step) {
      Mask lanes = active;
      if (visited != PairsVisited::kAll) {
        step = pass_.filter.Alike(span.first, span.size, at, end);
        lanes = lanes && pass_.filter.Visited(span.first, at);
        if (!Any(lanes)) continue;
      }
      computed_pairs_ += std::popcount(lanes.bits()) * step;
      RunCases(block, queries_.ViewBlock(space, block, lanes),
               {space, leaf, tree, at, step});
    }
  }

  // The same, but only for the references that the sieve lets through.
  void SievedCases(const Space& space, int block, const Mask& active,
                   const Subtree& tree, const Node& leaf,
                   PairsVisited visited) {
    const std::int64_t first = queries_.span(block).first;
    const std::int64_t end = leaf.first + leaf.size;
    // Lanes that meet themselves here have one pair fewer.
    computed_pairs_ += std::popcount(active.bits()) *
                       (leaf.size - (visited == PairsVisited::kAll ? 0 : 1));
    for (std::int64_t at = leaf.first; at < end; at += kSieveWidth) {
      const typename Views::Leaf points(space, leaf, tree, at,
                                        Min(end - at, kSieveWidth));
      std::uint32_t near = ~0U >> (kSieveWidth - points.size());
      if (space.is_open() && leaf.size > 1) {
        for (int i = 0; i <= kSieveWidth; i += kLanes)
          __builtin_prefetch(tree.ids + (at - tree.first) + i);
        near &= Sieve(space, {queries_.tree(), first}, active.bits(),
                      store_.SquaredLimit(block), {tree, at}, points.size());
        if (near == 0) continue;
      }
      for (const std::int64_t index : left_out_) {
        const std::uint64_t i = tree.first + index - at;
        near &= i < kSieveWidth ? ~(1U << i) : ~0U;
      }
      const auto queries = queries_.ViewBlock(space, block, active);
      store_.Update(block, active, [&](auto& result) {
        for (; near != 0; near &= near - 1) {
          const auto point = points[std::countr_zero(near)];
          if (visited != PairsVisited::kAll) {
            result.set_active(active &&
                              pass_.filter.Visited(first, point.position()));
          }
          rule_.BaseCase(PairOf(queries, point), result);
        }
      });
    }
  }

  // Runs the base cases of a block and the points of `tree` with these indices.
  HWY_NOINLINE HWY_FLATTEN void ListedCases(
      int block, const Subtree& tree, std::span<const std::int32_t> indices) {
    const Space space = this->space();
    const Mask active = queries_.LanesOf(block);
    const QueryBlock span = queries_.span(block);
    const auto filter = pass_.filter;
    const LocalRule rule = rule_;
    computed_pairs_ += span.size * std::ssize(indices);
    if constexpr (requires { store_.ExpectShortlist(block); }) {
      if (!indices.empty()) store_.ExpectShortlist(block);
    }
    const bool visits_all = !filter.skips_self() && !filter.halves();
    const auto lanes_for = [&](std::int32_t index) {
      return visits_all
                 ? active
                 : active && filter.Visited(span.first, tree.first + index);
    };
    using Point = PointView<typename Views::References>;
    if constexpr (kSetsActiveLanes) {
      const auto queries = queries_.ViewBlock(space, block, active);
      store_.Update(block, active, [&](auto& result) {
        for (const std::int32_t index : indices) {
          result.set_active(lanes_for(index));
          rule.BaseCase(PairOf(queries, Point(space, tree, index)), result);
        }
      });
    } else {
      for (const std::int32_t index : indices) {
        const auto queries = queries_.ViewBlock(space, block, lanes_for(index));
        if (filter.halves() && !Any(queries.active())) continue;
        Update(block, queries.active(), [&](auto&... outputs) {
          rule.BaseCase(PairOf(queries, Point(space, tree, index)), outputs...);
        });
      }
    }
  }

  // Until the next call, `SievedCases` leaves out the points with these
  // indices.
  void LeaveOut(std::span<const std::int32_t> indices) { left_out_ = indices; }

  // The base case of one lane and a node of one point, in flat space.
  void MeasuredCase(int block, int lane, const Subtree& tree, const Node& point,
                    double squared) {
    if (pass_.filter.Between(queries_.span(block).first + lane, 1, point.first,
                             1) != PairsVisited::kAll) {
      return;
    }
    const Mask active = Mask::OfBits(1U << lane);
    ++computed_pairs_;
    const typename Views::Leaf points(space(), point, tree, point.first, 1);
    const auto queries = queries_.ViewBlock(space(), block, active);
    using Pair = decltype(PairOf(queries, points[0]));
    const Pair pair{queries, points[0],
                    Distance<Reals>::Measured(squared, false)};
    Update(block, active,
           [&](auto&... outputs) { rule_.BaseCase(pair, outputs...); });
  }

  // Whether a pair of nodes may be taken whole. A summary covers every pair of
  // points, so it seldom serves where the pass leaves some out.
  static bool MaySummarize(PairsVisited visited) {
    return kIgnoresRepeats<Kind> || visited == PairsVisited::kAll;
  }

  void SummarizeBlock(const Space& space, int block, const Mask& active,
                      const typename Views::Reference& reference) {
    if constexpr (kStoreSummarizes<Kind>) {
      store_.Summarize(block, active, PositionsOf(reference.node()));
    } else {
      Update(block, active, [&](auto&... outputs) {
        rule_.Summarize(queries_.ViewBlock(space, block, active), reference,
                        outputs...);
      });
    }
  }

  void SummarizeWithItself(const Node& node) {
    store_.SummarizeNodes(PositionsOf(node), PositionsOf(node));
  }

  // `reference` is a node of `tree`.
  void SummarizeNode(int index, const Subtree& tree,
                     const typename Views::Reference& reference) {
    if constexpr (kDeclaresSummarizeNodePairs<Rule>) {
      auto& query = queries_[index];
      waiting_pairs_.Add({query.node, query.stat, &reference.node(),
                          reference.stat_address(), &query.postponed},
                         tree);
      if (waiting_pairs_.size() == kLanes) SummarizeWaitingPairs();
    } else {
      SummarizeNow(index, reference);
    }
  }

  // It must be called before the references of those pairs are let go.
  HWY_NOINLINE HWY_FLATTEN void SummarizeWaitingPairs() {
    if constexpr (kDeclaresSummarizeNodePairs<Rule>) {
      if (waiting_pairs_.size() > 0)
        rule_.SummarizeNodePairs(std::as_const(waiting_pairs_));
      waiting_pairs_.Clear();
    }
  }

  // Completes the results, writes their rows, and adds to the rank's Global.
  void Finish(Delivery::Writer& writer) {
    if constexpr (kHasPostponed<Rule>) PushPostponedDown();
    for (int block = 0; block < queries_.blocks(); ++block) {
      if constexpr (kDeclaresFinish<Rule>) FinishBlock(block);
      if constexpr (kDeclaresWrite<Store>) WriteBlock(block, writer);
    }
    if constexpr (kDeclaresFinish<Store>) store_.Finish();
    if constexpr (kHasGlobal<Rule>) {
      const std::lock_guard lock(pass_.mutex);
      rule_.Combine(pass_.global, std::as_const(global_));
    }
  }

 private:
  // A small rule is copied before a loop. The compiler then knows that the loop
  // does not change its numbers, and keeps them in registers.
  using LocalRule = std::conditional_t<Plain<Rule> && sizeof(Rule) <= 256 &&
                                           std::is_copy_constructible_v<Rule>,
                                       Rule, const Rule&>;

  // Whether one update can serve base cases with different active lanes.
  static constexpr bool kSetsActiveLanes =
      kMayBeSieved || (!kHasGlobal<Rule> && requires(typename Store::Handle h) {
        h.set_active(Mask());
      });

  static PositionRange PositionsOf(const Node& node) {
    return {node.first, node.size};
  }

  // Calls step(outputs...), with the Global last if the rule has one.
  template <class Step, class... Outputs>
  void WithGlobal(Step step, Outputs&... outputs) {
    if constexpr (kHasGlobal<Rule>) {
      step(outputs..., global_);
    } else {
      step(outputs...);
    }
  }

  // Calls step with each output that the rule declares.
  template <class Step>
  void Update(int block, const Mask& active, Step step) {
    store_.Update(block, active,
                  [&](auto&... result) { WithGlobal(step, result...); });
  }

  HWY_NOINLINE HWY_FLATTEN void SummarizeNow(
      int index, const typename Views::Reference& reference) {
    auto& query = queries_[index];
    if constexpr (kStoreSummarizes<Kind>) {
      store_.SummarizeNodes(PositionsOf(*query.node),
                            PositionsOf(reference.node()));
    } else if constexpr (kDeclaresSummarizeNodes<Rule>) {
      const auto summarize = [&](auto&... outputs) {
        rule_.SummarizeNodes(queries_.ViewNode(index), reference, outputs...);
      };
      const auto with_totals = [&](auto&... totals) {
        if constexpr (kHasPostponed<Rule>) {
          WithGlobal(summarize, totals..., query.postponed);
        } else {
          WithGlobal(summarize, totals...);
        }
      };
      if constexpr (kDeclaresUpdateTotals<Store>) {
        store_.UpdateTotals(with_totals);
      } else {
        with_totals();
      }
    } else if (!query.is_leaf()) {
      SummarizeNow(query.child, reference);
      SummarizeNow(query.child + 1, reference);
      RefreshBound(index);
    } else {
      for (int block = query.first_block; block < query.end_block; ++block) {
        SummarizeBlock(space(), block, queries_.LanesOf(block), reference);
      }
      RefreshBound(index);
    }
  }

  void RunCases(int block, const typename Views::Block& queries,
                const typename Views::Leaf& leaf) {
    if constexpr (kDeclaresScalarCase<Rule>) {
      ScalarCases(block, queries, leaf);
    } else {
      Update(block, queries.active(), [&](auto&... outputs) {
        if constexpr (kDeclaresLeafCase<Rule>) {
          rule_.LeafCase(queries, leaf, outputs...);
        } else {
          const LocalRule rule = rule_;
          ForEachPair(queries, leaf, [&](const auto& pair) {
            rule.BaseCase(pair, outputs...);
          });
        }
      });
    }
  }

  void ScalarCases(int block, const typename Views::Block& queries,
                   const typename Views::Leaf& leaf) {
    ForEachLane(queries.active(), [&](int lane) {
      const auto query = queries.lane(lane);
      const auto cases = [&](auto&... outputs) {
        for (int i = 0; i < leaf.size(); ++i) {
          rule_.ScalarCase(PairOf(query, leaf[i]), outputs...);
        }
      };
      store_.UpdateLane(block, lane,
                        [&](auto&... result) { WithGlobal(cases, result...); });
    });
  }

  void PushPostponedDown() {
    for (int index = 0; index < queries_.nodes(); ++index) {
      const auto& query = queries_[index];
      if (!query.is_leaf()) {
        for (const int child : {query.child, query.child + 1}) {
          rule_.PushDown(queries_.ViewNode(index), query.postponed,
                         queries_.ViewNode(child), queries_[child].postponed);
        }
        continue;
      }
      for (int block = query.first_block; block < query.end_block; ++block) {
        Update(block, queries_.LanesOf(block), [&](auto&... outputs) {
          rule_.Apply(queries_.ViewNode(index), query.postponed,
                      queries_.block(block), outputs...);
        });
      }
    }
  }

  void FinishBlock(int block) {
    const auto finish = [&](auto&... arguments) { rule_.Finish(arguments...); };
    const auto queries = queries_.block(block);
    if constexpr (kDeclaresFinishBlock<Store>) {
      store_.FinishBlock(block, queries, [&](auto&... arguments) {
        WithGlobal(finish, arguments...);
      });
    } else {
      Update(block, queries.active(),
             [&](auto&... outputs) { finish(queries, outputs...); });
    }
  }

  void WriteBlock(int block, Delivery::Writer& writer) {
    const QueryBlock span = queries_.span(block);
    const std::int64_t* ids = queries_.ids_from(span.first);
    for (int lane = 0; lane < span.size; ++lane) {
      if (!pass_.in_tree_order) writer.Prefetch(ids[lane + kPointPadding]);
      std::int64_t entries = 1;
      if constexpr (requires { store_.ListLength(block, lane); }) {
        entries = store_.ListLength(block, lane);
      }
      store_.Write(
          block, lane,
          writer.ReserveRow(pass_.in_tree_order ? span.first + lane : ids[lane],
                            entries));
    }
  }

  PassState<Rule, Kind, Space>& pass_;
  const Rule& rule_;
  QueryTree<Rule, Space> queries_;
  Store store_;
  GlobalOf<Rule> global_;
  typename Views::NodePairs waiting_pairs_;
  std::span<const std::int32_t> left_out_;
  std::int64_t computed_pairs_ = 0;
};

}  // namespace copse::internal
