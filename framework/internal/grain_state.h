#pragma once

#include <bit>
#include <mutex>
#include <utility>
#include <vector>

#include "copse/framework/internal/grain_task.h"
#include "copse/framework/internal/pair_filter.h"
#include "copse/framework/internal/rule_traits.h"
#include "copse/framework/internal/sieve.h"

namespace copse::internal {

// What the grains of one pass share on a rank.
template <class Rule, class Kept>
struct PassState {
  const Rule& rule;
  const Geometry& geometry;
  PairFilter<kIsSymmetric<Rule>> filter;
  int width;
  const Node* own_root;  // Of the references.
  bool in_tree_order;
  typename PoolPart<Kept>::Type& pool;
  GlobalOf<Rule> global;
  std::mutex mutex{};  // For `global`.
};

// A grain's queries with their running results, and every call of the rule that
// changes those. `Traversal` decides which to make.
template <class Rule, class Kept, int kDimensions>
class GrainState {
 public:
  using Views = RuleViews<Rule, kDimensions>;
  using Bounds = typename Views::Bounds;
  using Store = ResultStore<Kept>;
  using Ruler = Metric<kDimensions>;

  struct Query {
    const Node* node;
    const void* stat;
    int child = 0;  // The second follows it; 0 for a leaf.
    int first_block = 0;
    int end_block = 0;
    [[no_unique_address]] typename Bounds::OfNode bound{};
    [[no_unique_address]] PostponedOf<Rule> postponed{};
  };

  GrainState(PassState<Rule, Kept>& pass, const Subtree& queries, int root)
      : pass_(pass),
        rule_(pass.rule),
        metric_(pass.geometry),
        tree_(queries),
        queries_(1),
        store_(MakeStore(root)),
        global_(StartingGlobal(rule_)) {
    if constexpr (kNamesStart<Rule>) {
      for (int block = 0; block < std::ssize(blocks_); ++block) {
        store_.Update(block, true, [&](auto& result) {
          rule_.Start(ViewBlock(metric_, block, ActiveIn(block)), result);
        });
      }
    }
    for (int query = std::ssize(queries_) - 1; query >= 0; --query) {
      RefreshBound(query);
    }
  }

  const Ruler& metric() const { return metric_; }
  const Query& query(int index) const { return queries_[index]; }
  const QueryBlock& block(int index) const { return blocks_[index]; }
  Store& store() { return store_; }
  const std::int64_t* ids_from(std::int64_t position) const {
    return tree_.ids + (position - tree_.first);
  }
  Mask ActiveIn(int block) const { return Mask::First(blocks_[block].size); }

  auto ScoreNode(int index, const typename Views::Reference& reference) const {
    const Query& query = queries_[index];
    return rule_.Score(typename Views::ScoredNode(metric_, *query.node,
                                                  query.stat, query.bound),
                       reference);
  }

  typename Views::Block ViewBlock(const Ruler& metric, int block,
                                  const Mask& active) const {
    return {metric, tree_, blocks_[block].first - tree_.first, active,
            queries_[blocks_[block].leaf].stat};
  }

  typename Bounds::OfBlock BlockBound(int block) {
    if constexpr (kHasBound<Rule>) {
      const auto& result = store_.Read(block);
      return rule_.BoundOf(ViewBlock(metric_, block, ActiveIn(block)), result);
    } else {
      return {};
    }
  }

  // With its bound as of now.
  typename Views::ScoredBlock ViewToScore(const Ruler& metric, int block) {
    CatchUp(block);
    return {metric,
            tree_,
            blocks_[block].first - tree_.first,
            ActiveIn(block),
            queries_[blocks_[block].leaf].stat,
            BlockBound(block)};
  }

  // From its blocks, or from its children's bounds.
  void RefreshBound(int index) {
    if constexpr (kHasBound<Rule>) {
      Query& query = queries_[index];
      if (query.child != 0) {
        query.bound = Bounds::Looser(queries_[query.child].bound,
                                     queries_[query.child + 1].bound);
        return;
      }
      const auto loosest = [&](int block) {
        CatchUp(block);
        return Bounds::Loosest(BlockBound(block), ActiveIn(block));
      };
      query.bound = loosest(query.first_block);
      for (int block = query.first_block + 1; block < query.end_block;
           ++block) {
        query.bound = Bounds::Looser(query.bound, loosest(block));
      }
    }
  }

  void BaseCases(const Ruler& metric, int block, const Mask& active,
                 const typename Views::Leaf& leaf) {
    const auto queries = ViewBlock(metric, block, active);
    if constexpr (kNamesScalarCase<Rule>) {
      ScalarCases(block, queries, leaf);
    } else {
      Update(block, active, [&](auto&... outputs) {
        if constexpr (kNamesLeafCase<Rule>) {
          rule_.LeafCase(queries, leaf, outputs...);
        } else {
          const NearRule rule = rule_;
          ForEachPair(queries, leaf, [&](const auto& pair) {
            rule.BaseCase(pair, outputs...);
          });
        }
      });
    }
  }

  // Those that the sieve lets through, of a leaf no longer than it is wide.
  void SievedCases(const Ruler& metric, int block, const Mask& active,
                   const Subtree& tree, const typename Views::Leaf& leaf,
                   PairShare share) {
    const std::int64_t first = blocks_[block].first;
    std::uint32_t near = ~0U >> (kSieveWidth - leaf.size());
    if (metric.is_open()) {
      near &= Sieve<kDimensions>(
          {tree_, first}, active.bits(), store_.Read(block).worst().limit,
          {tree, leaf[0].position()}, leaf.size(), metric.dimensions());
      if (near == 0) return;
    }
    const auto queries = ViewBlock(metric, block, active);
    store_.Update(block, active, [&](auto& result) {
      for (; near != 0; near &= near - 1) {
        const auto point = leaf[std::countr_zero(near)];
        if (share != PairShare::kAll) {
          result.set_active(active &&
                            pass_.filter.Visited(first, point.position()));
        }
        rule_.BaseCase(PairOf(queries, point), result);
      }
    });
  }

  void SummarizeBlock(const Ruler& metric, int block, const Mask& active,
                      const typename Views::Reference& reference) {
    if constexpr (kLinks<Rule>) {
      store_.LinkLanes(block, active, reference.node());
    } else {
      Update(block, active, [&](auto&... outputs) {
        rule_.Summarize(ViewBlock(metric, block, active), reference,
                        outputs...);
      });
    }
  }

  HWY_NOINLINE HWY_FLATTEN void SummarizeNode(
      int index, const typename Views::Reference& reference) {
    Query& query = queries_[index];
    if constexpr (kLinks<Rule>) {
      store_.LinkNodes(*query.node, reference.node());
    } else if constexpr (kNamesSummarizeNodes<Rule>) {
      const auto summarize = [&](auto&... outputs) {
        rule_.SummarizeNodes(ViewNode(index), reference, outputs...);
      };
      if constexpr (kHasPostponed<Rule>) {
        WithShared(summarize, query.postponed);
      } else {
        WithShared(summarize);
      }
    } else if (query.child != 0) {
      SummarizeNode(query.child, reference);
      SummarizeNode(query.child + 1, reference);
      RefreshBound(index);
    } else {
      for (int block = query.first_block; block < query.end_block; ++block) {
        SummarizeBlock(metric_, block, ActiveIn(block), reference);
      }
      RefreshBound(index);
    }
  }

  void Finish(Delivery::Writer& writer) {
    if constexpr (kHasPostponed<Rule>) PushPostponedDown();
    for (int block = 0; block < std::ssize(blocks_); ++block) {
      if constexpr (kNamesFinish<Rule>) {
        Update(block, ActiveIn(block), [&](auto&... outputs) {
          rule_.Finish(ViewBlock(metric_, block, ActiveIn(block)), outputs...);
        });
      }
      if constexpr (!std::is_same_v<Kept, Absent> && !Pooled<Kept>) {
        WriteBlock(block, writer);
      }
    }
    if constexpr (Pooled<Kept>) store_.Finish();
    if constexpr (kHasGlobal<Rule>) {
      const std::lock_guard lock(pass_.mutex);
      rule_.Combine(pass_.global, std::as_const(global_));
    }
  }

 private:
  // From a copy, the compiler takes a rule's numbers once for a whole loop.
  using NearRule = std::conditional_t<Plain<Rule> && sizeof(Rule) <= 256 &&
                                          std::is_copy_constructible_v<Rule>,
                                      Rule, const Rule&>;

  // With what other blocks have found, in a store whose bounds are shared.
  void CatchUp(int block) {
    if constexpr (requires { store_.CatchUp(block); }) store_.CatchUp(block);
  }

  Store MakeStore(int root) {
    Lay(0, root);
    const StoreShape shape{blocks_, pass_.width, metric_.on_sphere(), tree_};
    if constexpr (Pooled<Kept>) {
      return Store(shape, pass_.pool);
    } else {
      return Store(shape);
    }
  }

  // Copies the shape of the subtree.
  void Lay(int index, int source) {
    const Node& node = tree_.node(source);
    Query query{&node, tree_.stats + source * kStatBytes<QueryStatOf<Rule>>};
    query.first_block = static_cast<int>(blocks_.size());
    if (node.is_leaf()) {
      for (std::int64_t at = 0; at < node.size; at += kLanes) {
        blocks_.push_back({node.first + at,
                           static_cast<int>(Min(node.size - at, kLanes)),
                           index});
      }
    } else {
      query.child = static_cast<int>(queries_.size());
      queries_.resize(queries_.size() + 2);
      Lay(query.child, node.child);
      Lay(query.child + 1, node.child + 1);
    }
    query.end_block = static_cast<int>(blocks_.size());
    queries_[index] = query;
  }

  void WriteBlock(int block, Delivery::Writer& writer) {
    const auto [first, size, leaf] = blocks_[block];
    const std::int64_t* ids = ids_from(first);
    for (int lane = 0; lane < size; ++lane) {
      if (!pass_.in_tree_order) writer.Prefetch(ids[lane + kPointPadding]);
      store_.Write(block, lane, pass_.in_tree_order ? first + lane : ids[lane],
                   writer);
    }
  }

  typename Views::QueryNode ViewNode(int index) const {
    return {metric_, *queries_[index].node, queries_[index].stat};
  }

  template <class Visit>
  static void ForEachPair(const typename Views::Block& queries,
                          const typename Views::Leaf& leaf, Visit visit) {
    int i = 0;
    if constexpr (kDimensions == kAnyDimensions) {
      constexpr int kAtOnce = 4;
      const Ruler& metric = queries.metric();
      for (; i + kAtOnce <= leaf.size(); i += kAtOnce) {
        const auto squares =
            metric.template SquaredToEach<kAtOnce>(queries, leaf, i);
        for (int j = 0; j < kAtOnce; ++j) {
          visit(decltype(PairOf(queries, leaf[0])){
              queries, leaf[i + j], {squares[j], metric.on_sphere()}});
        }
      }
    } else if (queries.metric().is_open()) {
      // The same loop as below, which the compiler now knows not to wrap.
      for (; i < leaf.size(); ++i) visit(PairOf(queries, leaf[i]));
      return;
    }
    for (; i < leaf.size(); ++i) visit(PairOf(queries, leaf[i]));
  }

  // Calls step(own..., global).
  template <class Step, class... Own>
  void WithShared(Step step, Own&... own) {
    if constexpr (kHasGlobal<Rule>) {
      step(own..., global_);
    } else {
      step(own...);
    }
  }

  // Calls step with each output that the rule declares.
  template <class Step>
  void Update(int block, const Mask& active, Step step) {
    store_.Update(block, active,
                  [&](auto&... result) { WithShared(step, result...); });
  }

  void ScalarCases(int block, const typename Views::Block& queries,
                   const typename Views::Leaf& leaf) {
    store_.Update(block, queries.active(),
                  [&]([[maybe_unused]] auto&... handle) {
                    ForEachLane(queries.active(), [&](int lane) {
                      const auto query = queries.lane(lane);
                      const auto cases = [&](auto&... outputs) {
                        for (int i = 0; i < leaf.size(); ++i) {
                          rule_.ScalarCase(PairOf(query, leaf[i]), outputs...);
                        }
                      };
                      if constexpr (kHasResult<Rule>) {
                        Store::UpdateLane(handle..., lane, [&](auto& result) {
                          WithShared(cases, result);
                        });
                      } else {
                        WithShared(cases);
                      }
                    });
                  });
  }

  void PushPostponedDown() {
    for (int index = 0; index < std::ssize(queries_); ++index) {
      const Query& query = queries_[index];
      if (query.child != 0) {
        for (const int child : {query.child, query.child + 1}) {
          rule_.PushDown(ViewNode(index), query.postponed, ViewNode(child),
                         queries_[child].postponed);
        }
        continue;
      }
      for (int block = query.first_block; block < query.end_block; ++block) {
        Update(block, ActiveIn(block), [&](auto&... outputs) {
          rule_.Apply(ViewNode(index), query.postponed,
                      ViewBlock(metric_, block, ActiveIn(block)), outputs...);
        });
      }
    }
  }

  PassState<Rule, Kept>& pass_;
  const Rule& rule_;
  const Ruler metric_;
  const Subtree tree_;
  std::vector<Query> queries_;  // A parent comes before its children.
  std::vector<QueryBlock> blocks_;
  Store store_;
  GlobalOf<Rule> global_;
};

}  // namespace copse::internal
