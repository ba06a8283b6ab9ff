#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "copse/framework/pass/grain_task.h"
#include "copse/framework/traversal/grain_state.h"
#include "copse/framework/traversal/visit_order.h"

namespace copse::internal {

// The mode of a run that follows only a rule's first `allowance` verdicts to
// prune or summarize, and descends in place of the others. The checker finds a
// wrong verdict by bisecting on that number, with one thread. With an allowance
// of 0 it is brute force, and any number of threads may use it.
struct Audit {
  static constexpr bool kSpecializes = false;
  static constexpr bool kUsesCountingRule = false;
  static constexpr bool kMultiplies = false;

  // Its traversal never parks this rank's own subtree, so a grain may not begin
  // there.
  template <class Rule, class Kind, class Space>
  static constexpr PairOrder kOrder = {PairOrder::kAny, false};

  struct FollowedVerdict {
    bool pruned = false;
    std::vector<std::int64_t> queries;  // Their ids.
    PositionRange references{};
  };

  template <class Rule, class Kind, class Space>
  std::unique_ptr<GrainTask> MakeTask(PassState<Rule, Kind, Space>& pass,
                                      const GrainSetting& grain);

  bool is_spent() const { return followed >= allowance; }

  // Notes a verdict on the queries `ids[i]` for which `chosen(i)` holds.
  void Follow(bool pruned, const std::int64_t* ids, std::int64_t count,
              auto chosen, const Node& reference) {
    if (++followed < allowance) return;
    last = {pruned, {}, {reference.first, reference.size}};
    for (std::int64_t i = 0; i < count; ++i) {
      if (chosen(i)) last.queries.push_back(ids[i]);
    }
  }

  std::int64_t allowance = 0;
  std::int64_t followed = 0;
  FollowedVerdict last{};  // The one that used up the allowance.
};

// A plain traversal for an Audit. Unlike `Traversal`, it follows each lane's
// verdict to the letter, and skips nothing else.
template <class Rule, class Kind, class Space>
class AuditTraversal final : public GrainTask {
  using State = GrainState<Rule, Kind, Space>;
  using Order = VisitOrder<Rule, Kind, Space>;

 public:
  AuditTraversal(PassState<Rule, Kind, Space>& pass, const GrainSetting& grain,
                 Audit& audit)
      : pass_(pass),
        parked_(grain.parked),
        poller_(grain.poller),
        audit_(audit),
        state_(pass, grain.queries, grain.root),
        queries_(state_.queries()) {}

  void Traverse(int query, const Subtree& references, int root) override {
    references_ = typename Order::References(references);
    VisitNodes(query, root);
    state_.SummarizeWaitingPairs();
  }
  bool Wants(int /*query*/, const ParkedPairs::Stub& /*stub*/) override {
    return true;
  }
  bool IsUnbounded(int /*query*/) const override { return false; }
  void Finish(Delivery::Writer& writer) override { state_.Finish(writer); }

 private:
  void VisitNodes(int index, int reference) {
    const auto& query = queries_[index];
    const Node& query_node = *query.node;
    const Node& node = references_[reference];
    if (node.size == 0) return;
    const PairsVisited visited = pass_.filter.Between(
        query_node.first, query_node.size, node.first, node.size);
    if (visited == PairsVisited::kNone ||
        FollowForNodes(index, reference, visited))
      return;

    if (node.is_stub()) {
      parked_.Park(index, 0, node, references_.StatOf(reference));
    } else if (!query.is_leaf() &&
               (node.is_leaf() || (references_.ContainsSubtree(node) &&
                                   Order::SplitsQuery(query_node, node)))) {
      VisitNodes(query.child, reference);
      VisitNodes(query.child + 1, reference);
    } else if (query.is_leaf() && references_.ContainsSubtree(node)) {
      poller_.Tick();
      for (int block = query.first_block; block < query.end_block; ++block) {
        VisitBlock(block, queries_.LanesOf(block), reference);
      }
    } else {
      const int first = Order::FirstChild(pass_.rule, queries_, index,
                                          query_node, references_, node);
      VisitNodes(index, node.child + first);
      VisitNodes(index, node.child + 1 - first);
    }
    state_.RefreshBound(index);
  }

  // Returns whether a verdict has dealt with the pair.
  bool FollowForNodes(int index, int reference, PairsVisited visited) {
    if (audit_.is_spent()) return false;
    const auto view = references_.View(state_.space(), reference);
    const auto verdict = pass_.rule.Score(queries_.ViewWithBound(index), view);
    if (!verdict.prune) {
      if (!verdict.summarizes() || !State::MaySummarize(visited)) return false;
      if constexpr (kSummarizes<Rule, Kind>)
        state_.SummarizeNode(index, references_.tree(), view);
    }
    const Node& query_node = *queries_[index].node;
    audit_.Follow(
        verdict.prune, queries_.ids_from(query_node.first), query_node.size,
        [](auto /*query*/) { return true; }, view.node());
    return true;
  }

  void VisitBlock(int block, Mask lanes, int reference) {
    const QueryBlock& span = queries_.span(block);
    const Node& node = references_[reference];
    const PairsVisited visited =
        pass_.filter.Between(span.first, span.size, node.first, node.size);
    if (visited == PairsVisited::kNone) return;
    if (!audit_.is_spent())
      lanes = FollowForLanes(block, lanes, reference, visited);
    if (!Any(lanes)) return;
    if (node.is_leaf()) return VisitLeaf(block, lanes, node, visited);
    const int first =
        Order::FirstChild(pass_.rule, queries_, span.leaf,
                          *queries_[span.leaf].node, references_, node);
    VisitBlock(block, lanes, node.child + first);
    VisitBlock(block, lanes, node.child + 1 - first);
  }

  // Returns the lanes that no verdict has dealt with.
  Mask FollowForLanes(int block, const Mask& lanes, int reference,
                      PairsVisited visited) {
    const auto view = references_.View(state_.space(), reference);
    const auto follow = [&](bool pruned, const Mask& chosen) {
      audit_.Follow(
          pruned, queries_.ids_from(queries_.span(block).first), kLanes,
          [&](auto lane) { return (chosen.bits() >> lane & 1) != 0; },
          view.node());
    };
    const auto verdict =
        pass_.rule.Score(state_.ViewToScore(state_.space(), block), view);
    const Mask unresolved = lanes && !Mask(verdict.prune);
    if (Any(lanes && !unresolved)) follow(true, lanes && !unresolved);
    if constexpr (kSummarizesBlocks<Rule, Kind>) {
      const Mask whole = unresolved && Mask(verdict.summarizes());
      if (Any(whole) && State::MaySummarize(visited) && !audit_.is_spent()) {
        state_.SummarizeBlock(state_.space(), block, whole, view);
        follow(false, whole);
        return unresolved && !whole;
      }
    }
    return unresolved;
  }

  HWY_NOINLINE HWY_FLATTEN void VisitLeaf(int block, const Mask& lanes,
                                          const Node& leaf,
                                          PairsVisited visited) {
    state_.BaseCases(state_.space(), block, lanes, references_.tree(), leaf,
                     visited);
  }

  PassState<Rule, Kind, Space>& pass_;
  ParkedPairs& parked_;
  Poller& poller_;
  Audit& audit_;
  State state_;
  const QueryTree<Rule, Space>& queries_;
  typename Order::References references_;
};

template <class Rule, class Kind, class Space>
std::unique_ptr<GrainTask> Audit::MakeTask(PassState<Rule, Kind, Space>& pass,
                                           const GrainSetting& grain) {
  return std::make_unique<AuditTraversal<Rule, Kind, Space>>(pass, grain,
                                                             *this);
}

}  // namespace copse::internal
