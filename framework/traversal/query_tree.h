#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "copse/framework/contract/traits.h"

namespace copse::internal {

// The queries of one grain: a copy of their subtree's shape, with room at each
// node for what the rule keeps there, and with each leaf cut into blocks. Node
// 0 is the root, and a parent comes before its children.
template <class Rule, class Space>
class QueryTree {
  using Views = RuleViews<Rule, Space>;

 public:
  struct Query {
    bool is_leaf() const { return child == 0; }

    const Node* node;
    const void* stat;
    int child = 0;  // The first child, which the second follows.
    int first_block = 0;
    int end_block = 0;
    [[no_unique_address]] typename Views::Bounds::OfNode bound{};
    [[no_unique_address]] PostponedOf<Rule> postponed{};
  };

  QueryTree(const Space& space, const Subtree& tree, int root)
      : space_(space), tree_(tree), nodes_(1) {
    CopyShape(0, root);
  }

  // A kind of result sees the grain through these two.
  int blocks() const { return static_cast<int>(blocks_.size()); }
  typename Views::Block block(int index) const {
    return ViewBlock(space_, index, LanesOf(index));
  }

  const Space& space() const { return space_; }
  const Subtree& tree() const { return tree_; }
  int nodes() const { return static_cast<int>(nodes_.size()); }
  Query& operator[](int index) { return nodes_[index]; }
  const Query& operator[](int index) const { return nodes_[index]; }
  std::span<const QueryBlock> spans() const { return blocks_; }
  const QueryBlock& span(int block) const { return blocks_[block]; }
  Mask LanesOf(int block) const { return Mask::First(blocks_[block].size); }
  const std::int64_t* ids_from(std::int64_t position) const {
    return tree_.ids + (position - tree_.first);
  }

  typename Views::QueryNode ViewNode(int index) const {
    return {space_, *nodes_[index].node, nodes_[index].stat};
  }
  typename Views::ScoredNode ViewWithBound(int index) const {
    return ViewWithBound(index, *nodes_[index].node);
  }
  // With another box, which holds some of the node's queries.
  typename Views::ScoredNode ViewWithBound(int index, const Node& box) const {
    return {space_, box, nodes_[index].stat, nodes_[index].bound};
  }

  template <class Bound = Absent>
  BlockView<typename Views::Queries, Bound> ViewBlock(
      const Space& space, int block, const Mask& active,
      const Bound& bound = {}) const {
    return {space,
            tree_,
            blocks_[block].first - tree_.first,
            active,
            nodes_[blocks_[block].leaf].stat,
            bound};
  }

 private:
  void CopyShape(int index, int source) {
    const Node& node = tree_.node(source);
    Query query{&node, StatLayout<QueryStatOf<Rule>>::Of(tree_, source)};
    query.first_block = blocks();
    if (node.is_leaf()) {
      for (std::int64_t at = 0; at < node.size; at += kLanes) {
        blocks_.push_back({node.first + at,
                           static_cast<int>(Min(node.size - at, kLanes)),
                           index});
      }
    } else {
      query.child = nodes();
      nodes_.resize(nodes_.size() + 2);
      CopyShape(query.child, node.child);
      CopyShape(query.child + 1, node.child + 1);
    }
    query.end_block = blocks();
    nodes_[index] = query;
  }

  const Space space_;
  const Subtree tree_;
  std::vector<Query> nodes_;
  std::vector<QueryBlock> blocks_;
};

}  // namespace copse::internal
