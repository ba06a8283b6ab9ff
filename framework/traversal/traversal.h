#pragma once

#include <array>

#include "copse/framework/pass/grain_task.h"
#include "copse/framework/traversal/grain_state.h"
#include "copse/framework/traversal/visit_order.h"

namespace copse::internal {

// The dual-tree traversal of one grain, with `Score` and `BaseCase` as in
// Curtin et al., "Tree-Independent Dual-Tree Algorithms" (ICML 2013).
//
// High in the trees, `VisitNodes` takes pairs of nodes. From a query leaf on,
// `VisitBlock` takes each of its blocks through the reference nodes that are
// left, and `VisitLeaf` runs the base cases.
template <class Rule, class Kind, class Space>
class Traversal final : public GrainTask {
  using State = GrainState<Rule, Kind, Space>;
  using Views = typename State::Views;
  using Order = VisitOrder<Rule, Kind, Space>;

 public:
  Traversal(PassState<Rule, Kind, Space>& pass, const GrainSetting& setting)
      : rule_(pass.rule),
        filter_(pass.filter),
        own_root_(pass.own_root),
        parked_(setting.parked),
        poller_(setting.poller),
        state_(pass, setting.queries, setting.root),
        all_pairs_(filter_.Count(queries()[0].node->first,
                                 queries()[0].node->size, 0, pass.references)) {
  }

  void Traverse(int query, const Subtree& references, int root) override {
    references_ = typename Order::References(references);
    // A walk from the root of the whole tree parks this rank's own subtree, and
    // does not enter it. Nearer pages then run first, and requests go out
    // before the local work. `GrainRun` resumes the subtree, or drops it if the
    // grain began there.
    own_root_to_park_ =
        &references.node(root) == own_root_ ? nullptr : own_root_;
    VisitNodes(query, root);
  }

  bool Wants(int index, const ParkedPairs::Stub& stub) override {
    const typename Views::Reference reference(state_.space(), stub.node(),
                                              stub.stat.data());
    if (rule_.Score(queries().ViewWithBound(index), reference).prune)
      return false;
    const auto& query = queries()[index];
    if (!query.is_leaf()) {
      return Wants(query.child, stub) || Wants(query.child + 1, stub);
    }
    for (int block = query.first_block; block < query.end_block; ++block) {
      const auto lanes = state_.ViewToScore(state_.space(), block);
      if (Any(lanes.active() && !Mask(rule_.Score(lanes, reference).prune))) {
        return true;
      }
    }
    return false;
  }

  bool IsUnbounded(int query) const override {
    if constexpr (kHasBound<Rule>) {
      return State::Bounds::IsInfinite(queries()[query].bound);
    } else {
      return false;
    }
  }

  void Finish(Delivery::Writer& writer) override { state_.Finish(writer); }

  PairTotals pairs() const override {
    return {all_pairs_, static_cast<double>(state_.computed_pairs()),
            summarized_pairs_};
  }

 private:
  // No rank's subtree is deeper.
  static constexpr int kMaxDepth = 64;

  const QueryTree<Rule, Space>& queries() const { return state_.queries(); }

  // Takes the numbers of a query node and of a reference node.
  HWY_FLATTEN void VisitNodes(int index, int reference) {
    const auto& query = queries()[index];
    const Node& query_node = *query.node;
    const Node& reference_node = references_[reference];
    if (reference_node.size == 0) return;
    const PairsVisited visited =
        filter_.Between(query_node.first, query_node.size, reference_node.first,
                        reference_node.size);
    if (visited == PairsVisited::kNone ||
        PruneOrSummarizeNodes(index, reference, visited) ||
        state_.IsSettled({query_node.first, query_node.size}, reference_node)) {
      return;
    }

    if (!query.is_leaf() && (reference_node.is_leaf() ||
                             (Order::SplitsQuery(query_node, reference_node) &&
                              !ShouldWaitWhole(index, reference_node)))) {
      // Split the query node.
      VisitNodes(query.child, reference);
      VisitNodes(query.child + 1, reference);
      state_.RefreshBound(index);
    } else if (reference_node.is_stub() ||
               &reference_node == own_root_to_park_) {
      // Wait for the page.
      Park(index, reference);
    } else if (query.is_leaf() && references_.ContainsSubtree(reference_node)) {
      // All that is left is here, so go on block by block.
      poller_.Tick();
      const Space space = state_.space().Within(query_node, reference_node);
      for (int block = query.first_block; block < query.end_block; ++block) {
        VisitBlock(space, block, reference);
      }
      state_.RefreshBound(index);
    } else {
      // Split the reference node, and visit the better child first.
      const int first = Order::FirstChild(rule_, queries(), index, query_node,
                                          references_, reference_node);
      VisitNodes(index, reference_node.child + first);
      VisitNodes(index, reference_node.child + 1 - first);
    }
  }

  // Returns whether the rule's verdict has dealt with the pair.
  bool PruneOrSummarizeNodes(int index, int reference, PairsVisited visited) {
    const auto view = references_.View(state_.space(), reference);
    const auto verdict = rule_.Score(queries().ViewWithBound(index), view);
    if (verdict.prune) return true;
    if constexpr (kSummarizes<Rule, Kind>) {
      if (verdict.summarizes() && State::MaySummarize(visited)) {
        const Node& query = *queries()[index].node;
        summarized_pairs_ += filter_.Count(query.first, query.size,
                                           view.node().first, view.size());
        state_.SummarizeNode(index, view);
        return true;
      }
    }
    return false;
  }

  // A query node with no bound yet prunes nothing. If it were split, each part
  // would be parked with every page. So where the two nodes lie apart, the
  // query waits for the page in one piece.
  bool ShouldWaitWhole(int index, const Node& reference) const {
    return IsUnbounded(index) && !references_.ContainsSubtree(reference) &&
           state_.space().MinSquared(*queries()[index].node, reference) > 0;
  }

  HWY_NOINLINE void Park(int index, int reference) {
    parked_.Park(
        index, Order::Priority(rule_, queries(), index, references_, reference),
        references_[reference], references_.StatOf(reference));
  }

  // Walks the subtree below `root` depth first. All lanes go down together for
  // as long as any of them must.
  HWY_NOINLINE HWY_FLATTEN void VisitBlock(const Space space, int block,
                                           int root) {
    const QueryBlock span = queries().span(block);
    const Node& query_node = *queries()[span.leaf].node;
    std::array<int, kMaxDepth> stack;
    int depth = 0;
    int reference = root;
    auto lanes = state_.ViewToScore(space, block);
    while (true) {
      const Node& node = references_[reference];
      const auto visited = [&] {
        return filter_.Between(span.first, span.size, node.first, node.size);
      };
      const Mask unresolved =
          kIsSymmetric<Rule> && visited() == PairsVisited::kNone
              ? Mask(false)
              : PruneOrSummarizeLanes(lanes, block, reference, visited);
      const bool descends =
          Any(unresolved) && !state_.IsSettled(span.positions(), node);
      if (descends && !node.is_leaf()) {
        const int first = Order::FirstChild(rule_, queries(), span.leaf,
                                            query_node, references_, node);
        stack[depth++] = node.child + 1 - first;
        reference = node.child + first;
        continue;
      }
      if (descends) {
        VisitLeaf(space.Within(query_node, node), block,
                  State::kMayBeSieved ? unresolved : lanes.active(), node,
                  visited());
      }
      if (depth == 0) return;
      if constexpr (kHasBound<Rule>) {
        if (kSummarizesBlocks<Rule, Kind> || descends)
          lanes.set_bound(state_.BlockBound(block));
      }
      reference = stack[--depth];
    }
  }

  // Returns the lanes that the rule's verdict has not dealt with.
  Mask PruneOrSummarizeLanes(const typename Views::ScoredBlock& lanes,
                             int block, int reference, const auto& visited) {
    const auto view = references_.View(lanes.space(), reference);
    const auto verdict = rule_.Score(lanes, view);
    const Mask unresolved = lanes.active() && !Mask(verdict.prune);
    if constexpr (kSummarizesBlocks<Rule, Kind>) {
      // If any lane must descend, the others go along at no further cost.
      if (Any(unresolved) && !Any(unresolved && !Mask(verdict.summarizes())) &&
          State::MaySummarize(visited())) {
        summarized_pairs_ +=
            static_cast<double>(std::popcount(unresolved.bits()) * view.size());
        state_.SummarizeBlock(lanes.space(), block, unresolved, view);
        return false;
      }
    }
    return unresolved;
  }

  // It is not inlined, so that its loop has all the registers.
  HWY_NOINLINE HWY_FLATTEN void VisitLeaf(const Space space, int block,
                                          const Mask active, const Node& leaf,
                                          PairsVisited visited) {
    if constexpr (State::kMayBeSieved) {
      state_.SievedCases(space, block, active, references_.tree(), leaf,
                         visited);
    } else {
      state_.BaseCases(space, block, active, references_.tree(), leaf, visited);
    }
  }

  const Rule& rule_;
  const PairFilter<kIsSymmetric<Rule>> filter_;
  const Node* own_root_;
  ParkedPairs& parked_;
  Poller& poller_;
  State state_;
  const double all_pairs_;
  double summarized_pairs_ = 0;
  typename Order::References references_;
  const Node* own_root_to_park_ = nullptr;
};

}  // namespace copse::internal
