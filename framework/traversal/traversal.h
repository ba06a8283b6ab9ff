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
        state_(pass, setting.queries, setting.root) {}

  void Traverse(int query, const Subtree& references, int root) override {
    references_ = typename Order::References(references);
    // Coming from above, this rank's own subtree is parked as a page would be.
    // It then runs after any better pages, and while the requests for them
    // travel.
    deferred_ = &references.node(root) == own_root_ ? nullptr : own_root_;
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

 private:
  // No rank's subtree is deeper.
  static constexpr int kMaxDepth = 64;

  const QueryTree<Rule, Space>& queries() const { return state_.queries(); }

  HWY_FLATTEN void VisitNodes(int index, int reference) {
    const auto& query = queries()[index];
    const Node& box = *query.node;
    const Node& node = references_[reference];
    if (node.size == 0) return;
    const PairShare share =
        filter_.Between(box.first, box.size, node.first, node.size);
    if (share == PairShare::kNone ||
        PruneOrSummarizeNodes(index, reference, share) ||
        state_.IsSettled({box.first, box.size}, node)) {
      return;
    }

    if (!query.is_leaf() &&
        (node.is_leaf() ||
         (Order::SplitsQuery(box, node) && !ShouldWaitWhole(index, node)))) {
      VisitNodes(query.child, reference);
      VisitNodes(query.child + 1, reference);
      state_.RefreshBound(index);
    } else if (node.is_stub() || &node == deferred_) {
      Park(index, reference);
    } else if (query.is_leaf() && references_.HasWhole(node)) {
      poller_.Tick();
      const Space space = state_.space().Within(box, node);
      for (int block = query.first_block; block < query.end_block; ++block) {
        VisitBlock(space, block, reference);
      }
      state_.RefreshBound(index);
    } else {
      const int first =
          Order::FirstChild(rule_, queries(), index, box, references_, node);
      VisitNodes(index, node.child + first);
      VisitNodes(index, node.child + 1 - first);
    }
  }

  // Returns whether the rule's verdict has dealt with the pair.
  bool PruneOrSummarizeNodes(int index, int reference, PairShare share) {
    const auto view = references_.View(state_.space(), reference);
    const auto verdict = rule_.Score(queries().ViewWithBound(index), view);
    if (verdict.prune) return true;
    if constexpr (kSummarizes<Rule, Kind>) {
      if (verdict.summarizes() && State::MaySummarize(share)) {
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
    return IsUnbounded(index) && !references_.HasWhole(reference) &&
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
    const Node& box = *queries()[span.leaf].node;
    std::array<int, kMaxDepth> stack;
    int depth = 0;
    int reference = root;
    auto lanes = state_.ViewToScore(space, block);
    while (true) {
      const Node& node = references_[reference];
      const auto share = [&] {
        return filter_.Between(span.first, span.size, node.first, node.size);
      };
      const Mask open =
          kIsSymmetric<Rule> && share() == PairShare::kNone
              ? Mask(false)
              : PruneOrSummarizeLanes(lanes, block, reference, share);
      const bool descends =
          Any(open) && !state_.IsSettled(span.positions(), node);
      if (descends && !node.is_leaf()) {
        const int first = Order::FirstChild(rule_, queries(), span.leaf, box,
                                            references_, node);
        stack[depth++] = node.child + 1 - first;
        reference = node.child + first;
        continue;
      }
      if (descends) {
        VisitLeaf(space, block, State::kMayBeSieved ? open : lanes.active(),
                  node, share());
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
                             int block, int reference, const auto& share) {
    const auto view = references_.View(lanes.space(), reference);
    const auto verdict = rule_.Score(lanes, view);
    const Mask open = lanes.active() && !Mask(verdict.prune);
    if constexpr (kSummarizesBlocks<Rule, Kind>) {
      // If any lane must descend, the others go along at no further cost.
      if (Any(open) && !Any(open && !Mask(verdict.summarizes())) &&
          State::MaySummarize(share())) {
        state_.SummarizeBlock(lanes.space(), block, open, view);
        return false;
      }
    }
    return open;
  }

  // It is not inlined, so that its loop has all the registers.
  HWY_NOINLINE HWY_FLATTEN void VisitLeaf(const Space space, int block,
                                          const Mask active, const Node& leaf,
                                          PairShare share) {
    if constexpr (State::kMayBeSieved) {
      state_.SievedCases(space, block, active, references_.tree(), leaf, share);
    } else {
      state_.BaseCases(space, block, active, references_.tree(), leaf, share);
    }
  }

  const Rule& rule_;
  const PairFilter<kIsSymmetric<Rule>> filter_;
  const Node* own_root_;
  ParkedPairs& parked_;
  Poller& poller_;
  State state_;
  typename Order::References references_;
  const Node* deferred_ = nullptr;
};

}  // namespace copse::internal
