#pragma once

#include <array>
#include <memory>

#include "copse/framework/pass/grain_task.h"
#include "copse/framework/products/product_screen.h"
#include "copse/framework/screen/screened_start.h"
#include "copse/framework/traversal/fetch_ahead.h"
#include "copse/framework/traversal/grain_state.h"
#include "copse/framework/traversal/visit_order.h"

namespace copse::internal {

// The dual-tree traversal of one grain, with `Score` and `BaseCase` as in
// Curtin et al., "Tree-Independent Dual-Tree Algorithms" (ICML 2013).
//
// High in the trees, `VisitNodes` takes pairs of nodes. From a query leaf on,
// `VisitBlock` takes each of its blocks through the reference nodes that are
// left, and `VisitLeaf` runs the base cases. In many dimensions, a
// `ProductScreen` may take the place of `VisitBlock`. In few, a search for
// near neighbours begins with a `ScreenedStart`, which leaves little to visit.
template <class Rule, class Kind, class Space>
class Traversal final : public GrainTask {
  using State = GrainState<Rule, Kind, Space>;
  using Views = typename State::Views;
  using Order = VisitOrder<Rule, Kind, Space>;
  using Start = ScreenedStart<Rule, Kind, Space>;

 public:
  Traversal(PassState<Rule, Kind, Space>& pass, const GrainSetting& setting)
      : rule_(pass.rule),
        filter_(pass.filter),
        own_root_(pass.own_root),
        parked_(setting.parked),
        poller_(setting.poller),
        state_(pass, setting.queries, setting.root),
        all_pairs_(filter_.Count(queries()[0].node->first,
                                 queries()[0].node->size, 0, pass.references)),
        has_few_queries_(pass.references / 4 > pass.queries),
        start_(state_, rule_, filter_) {
    if constexpr (State::kMayMultiply) {
      if (pass.products == nullptr) return;
      screen_ = std::make_unique<ProductScreen>(
          *pass.products, std::make_unique<Screened>(*this), queries().tree(),
          queries().spans());
      RefreshBoundsFrom(0);
    }
  }

  void Traverse(int query, const Subtree& references, int root) override {
    references_ = typename Order::References(references);
    // A walk from the root of the whole tree parks this rank's own subtree, and
    // does not enter it. Nearer pages then run first, and requests go out
    // before the local work. `GrainRun` resumes the subtree, or drops it if the
    // grain began there.
    own_root_to_park_ =
        &references.node(root) == own_root_ ? nullptr : own_root_;
    if (Start::kServes && MayScreen(references_[root])) {
      if constexpr (Start::kServes) ScreenNodes(query, root);
    } else {
      VisitNodes(query, root);
    }
    state_.SummarizeWaitingPairs();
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

  static constexpr bool kSettles =
      kStoreSummarizes<Kind> && kIgnoresRepeats<Kind> &&
      kDeclaresIsSettled<typename Kind::Store> && kDeclaresBaseCaseRadius<Rule>;

  class Screened final : public ScreenedRule {
   public:
    explicit Screened(Traversal& traversal) : of_(traversal) {}

    Reals SquaredLimit(int block) override {
      return of_.state_.SquaredLimit(block);
    }
    unsigned Unpruned(int block, unsigned lanes, int reference) override {
      return of_.Unpruned(block, Mask::OfBits(lanes), reference).bits();
    }
    void BaseCases(int block, unsigned lanes, const Subtree& references,
                   const Node& part) override {
      const QueryBlock& span = of_.queries().span(block);
      const PairsVisited visited =
          of_.filter_.Between(span.first, span.size, part.first, part.size);
      if (visited == PairsVisited::kNone) return;
      of_.VisitLeaf(of_.state_.space(), block, Mask::OfBits(lanes), references,
                    part, visited);
    }
    void MeasuredCase(int block, int lane, const Subtree& references,
                      const Node& point, double squared) override {
      if constexpr (kDeclaresBaseCase<Rule>) {
        of_.state_.MeasuredCase(block, lane, references, point, squared);
      } else {
        BaseCases(block, 1U << lane, references, point);
      }
    }

   private:
    Traversal& of_;
  };

  const QueryTree<Rule, Space>& queries() const { return state_.queries(); }
  bool multiplies() const { return State::kMayMultiply && screen_ != nullptr; }

  // The screen takes a whole subtree, with no stub of an empty rank in it. Its
  // leaves of queries share their work, so they must not lie far apart.
  bool MayScreen(const Node& root) const {
    return !has_few_queries_ && root.size > 0 &&
           references_.ContainsSubtree(root) &&
           (root.is_leaf() || references_[root.child].size > 0);
  }

  // Splits a query node until the screen can take it.
  void ScreenNodes(int index, int root) {
    const auto& query = queries()[index];
    if (!start_.Pays(index, references_.tree())) return VisitNodes(index, root);
    const auto reference = references_.View(state_.space(), root);
    if (rule_.Score(queries().ViewWithBound(index), reference).prune) return;
    poller_.Tick();
    const auto visit_leaf = [&](int leaf) { VisitNodes(leaf, root); };
    const auto visit_lanes = [&](const Node& leaf, int block,
                                 const Mask& lanes) {
      VisitBlock(state_.space(), block, lanes, leaf, root);
    };
    if (start_.Run(index, references_.tree(), root, visit_leaf, visit_lanes))
      return RefreshBoundsFrom(index);
    if (query.is_leaf()) return VisitNodes(index, root);
    ScreenNodes(query.child, root);
    ScreenNodes(query.child + 1, root);
    state_.RefreshBound(index);
  }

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

    SummarizeWithItself(reference);
    references_.Open(reference);
    if (IsSievedOut(index, reference_node)) return;
    if (!query.is_leaf() &&
        (multiplies() ? query_node.size > ProductScreen::kMostPoints
                      : reference_node.is_leaf() ||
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
    } else if (multiplies() && references_.ContainsSubtree(reference_node) &&
               (reference_node.size <= ProductScreen::kMostPoints ||
                reference_node.is_leaf())) {
      poller_.Tick();
      screen_->Run(query.first_block, query.end_block, references_.tree(),
                   reference);
      RefreshBoundsFrom(index);
    } else if (!multiplies() && query.is_leaf() &&
               references_.ContainsSubtree(reference_node) &&
               Order::GoesToBlocks(query_node, reference_node)) {
      // All that is left is here, so go on block by block.
      poller_.Tick();
      const Space space = state_.space().Within(query_node, reference_node);
      VisitBlocks(space, index, reference);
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
      if (verdict.summarizes() && State::MaySummarize(visited) &&
          !(multiplies() && screen_->HasRunLists(references_.tree()))) {
        const Node& query = *queries()[index].node;
        if constexpr (kDeclaresSummarizeNodePairs<Rule>)
          references_.Open(reference);
        summarized_pairs_ += filter_.Count(query.first, query.size,
                                           view.node().first, view.size());
        state_.SummarizeNode(index, references_.tree(), view);
        return true;
      }
    }
    return false;
  }

  // Links skip a pair of nodes that are joined already. So a node whose points
  // all link to each other is joined at once, and not in its own grain's turn.
  // One link to it then settles all its other pairs.
  void SummarizeWithItself(int reference) {
    if constexpr (kSettles && std::is_same_v<typename Views::Queries,
                                             typename Views::References>) {
      const Node& node = references_[reference];
      if (!filter_.halves() || node.diameter * node.diameter > squared_radius_)
        return;
      const auto view = references_.View(state_.space(), reference);
      const auto verdict = rule_.Score(view, view);
      if (!verdict.prune && verdict.summarizes())
        state_.SummarizeWithItself(node);
    }
  }

  // Many queries in one spot would each measure every leaf whose box is in
  // reach. Inside a shell of references, that is all the leaves. So such a
  // leaf's points are first measured against the queries' box.
  bool IsSievedOut(int index, const Node& leaf) const {
    if constexpr (State::kMayBeSieved &&
                  requires { queries()[index].bound.limit; }) {
      const auto& query = queries()[index];
      if (query.node->size < 8 * leaf.size || !leaf.is_leaf() ||
          query.node->diameter * 8 > leaf.diameter) [[likely]] {
        return false;
      }
      const Subtree& tree = references_.tree();
      const double* point = tree.coordinates + (leaf.first - tree.first);
      for (const double* end = point + leaf.size; point < end; ++point) {
        if (state_.space().MinSquared(StridedPoint{point, tree.axis_stride},
                                      *query.node) <= query.bound.limit)
          return false;
      }
      return true;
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
        index,
        Order::Priority(rule_, queries(), index, *queries()[index].node,
                        references_, reference),
        references_[reference], references_.StatOf(reference));
  }

  HWY_NOINLINE void RefreshBoundsFrom(int index) {
    if (const int child = queries()[index].child; child != 0) {
      RefreshBoundsFrom(child);
      RefreshBoundsFrom(child + 1);
    }
    state_.RefreshBound(index);
  }

  Mask Unpruned(int block, const Mask& lanes, int reference) {
    const auto verdict =
        rule_.Score(state_.ViewToScore(state_.space(), block, lanes),
                    references_.View(state_.space(), reference));
    return lanes && !Mask(verdict.prune);
  }

  void VisitBlocks(const Space& space, int index, int root) {
    if constexpr (kHasBound<Rule>) {
      if (has_few_queries_) return VisitSparseLeaf(space, index, root);
    }
    const auto& leaf = queries()[index];
    for (int block = leaf.first_block; block < leaf.end_block; ++block)
      VisitBlock(space, block, queries().LanesOf(block), *leaf.node, root);
  }

  // Queries that lie far apart share few references, and an order that suits
  // one leaves the others with loose bounds. So they go one by one, unless a
  // single query turns out to meet many more references than lie between them.
  HWY_NOINLINE void VisitSparseLeaf(const Space& space, int index, int root) {
    constexpr std::int64_t kLeastPairsToShare = 16;
    const auto& leaf = queries()[index];
    const std::int64_t between = ReferencesPerQuery(index, root);
    if (between > kLeastPairsToShare)
      FetchAhead(queries().tree(), *leaf.node, references_.tree(), root,
                 space.dimensions());
    lone_box_.resize(NodeBytes(space.dimensions()));
    Node& box = *new (lone_box_.data()) Node{.size = 1};
    for (int block = leaf.first_block; block < leaf.end_block; ++block) {
      unsigned lanes = queries().LanesOf(block).bits();
      for (; lanes != 0 && between > Max(kLeastPairsToShare, lone_pairs_ / 8);
           lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        const auto point = queries().block(block).lane(lane);
        for (int axis = 0; axis < space.dimensions(); ++axis)
          std::fill_n(box.box() + 2 * axis, 2, point[axis]);
        const std::int64_t before = state_.computed_pairs();
        VisitBlock(space, block, Mask::OfBits(1U << lane), box, root);
        lone_pairs_ = (lone_pairs_ + state_.computed_pairs() - before) / 2;
      }
      if (lanes != 0)
        VisitBlock(space, block, Mask::OfBits(lanes), *leaf.node, root);
    }
  }

  // An estimate, from a reference node that is about as large as the leaf.
  std::int64_t ReferencesPerQuery(int index, int reference) const {
    const Node& leaf = *queries()[index].node;
    if (leaf.size == 1) return 0;
    while (true) {
      const Node& node = references_[reference];
      if (node.is_leaf() || node.diameter <= leaf.diameter)
        return node.size / leaf.size;
      references_.Open(reference);
      reference = node.child + Order::FirstChild(rule_, queries(), index, leaf,
                                                 references_, node);
    }
  }

  // Walks the subtree below `root` depth first. All lanes go down together for
  // as long as any of them must. `query_node` has a box around them.
  HWY_NOINLINE HWY_FLATTEN void VisitBlock(const Space space, int block,
                                           const Mask active,
                                           const Node& query_node, int root) {
    const QueryBlock span = queries().span(block);
    std::array<int, kMaxDepth> stack;
    int depth = 0;
    int reference = root;
    auto lanes = state_.ViewToScore(space, block, active);
    while (true) {
      const Node& node = references_[reference];
      references_.PrefetchChildren(node);
      const auto visited = [&] {
        return filter_.Between(span.first, span.size, node.first, node.size);
      };
      const Mask unresolved =
          kIsSymmetric<Rule> && visited() == PairsVisited::kNone
              ? Mask(false)
              : PruneOrSummarizeLanes(lanes, block, reference, visited);
      const bool descends =
          Any(unresolved) && !state_.IsSettled(span.positions(), node);
      if (descends) references_.Open(reference);
      if (descends && !node.is_leaf()) {
        const int first = Order::FirstChild(rule_, queries(), span.leaf,
                                            query_node, references_, node);
        stack[depth++] = node.child + 1 - first;
        reference = node.child + first;
        continue;
      }
      if (descends) {
        poller_.ThrowIfStopped();
        VisitLeaf(space.Within(query_node, node), block,
                  State::kMayBeSieved ? unresolved : lanes.active(),
                  references_.tree(), node, visited());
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
                                          const Mask active,
                                          const Subtree& tree, const Node& leaf,
                                          PairsVisited visited) {
    if constexpr (State::kMayBeSieved) {
      state_.SievedCases(space, block, active, tree, leaf, visited);
    } else {
      state_.BaseCases(space, block, active, tree, leaf, visited);
    }
  }

  const Rule& rule_;
  const PairFilter<kIsSymmetric<Rule>> filter_;
  const Node* own_root_;
  ParkedPairs& parked_;
  Poller& poller_;
  State state_;
  const double all_pairs_;
  const bool has_few_queries_;
  Start start_;
  const double squared_radius_ =
      SquaredBaseCaseRadius(rule_, state_.space().on_sphere());
  double summarized_pairs_ = 0;
  std::int64_t lone_pairs_ = 0;  // What the last few single queries computed.
  Bytes lone_box_;
  std::unique_ptr<ProductScreen> screen_;
  typename Order::References references_;
  const Node* own_root_to_park_ = nullptr;
};

}  // namespace copse::internal
