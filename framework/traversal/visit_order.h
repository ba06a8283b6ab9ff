#pragma once

#include <cmath>
#include <limits>

#include "copse/framework/pass/pass.h"
#include "copse/framework/traversal/query_tree.h"
#include "copse/framework/traversal/reference_nodes.h"

namespace copse::internal {

// The order in which a traversal takes its pairs. It changes only the speed.
template <class Rule, class Kind, class Space>
struct VisitOrder {
  using Views = RuleViews<Rule, Space>;
  using Queries = QueryTree<Rule, Space>;
  using References = ReferenceNodes<typename Views::References>;

  static constexpr PairOrder kOfPass = {OrdersByKey<Rule> ? PairOrder::kBestKey
                                        : kHasBound<Rule> ? PairOrder::kNearest
                                                          : PairOrder::kAny,
                                        kSummarizes<Rule, Kind>};

  // Pairs with lower values are visited first. `query_node` is the node of
  // `query`, or the box of those of its points that are being searched for.
  static double Priority(const Rule& rule, const Queries& queries, int query,
                         const Node& query_node, const References& references,
                         int reference) {
    if constexpr (OrdersByKey<Rule>) {
      const double key =
          rule.BestKey(queries.ViewWithBound(query, query_node),
                       references.View(queries.space(), reference));
      return std::isnan(key) ? -kInfinity : Views::Bounds::kKeySign * key;
    } else if constexpr (kHasBound<Rule>) {
      return queries.space().MinSquared(query_node, references[reference]);
    } else {
      return 0;
    }
  }

  // Which child of a reference node to visit first, 0 or 1.
  static int FirstChild(const Rule& rule, const Queries& queries, int query,
                        const Node& query_node, const References& references,
                        const Node& parent) {
    if constexpr (OrdersByKey<Rule>) {
      if (references[parent.child + 1].size == 0) return 0;
      const double first =
          Priority(rule, queries, query, query_node, references, parent.child);
      const double second = Priority(rule, queries, query, query_node,
                                     references, parent.child + 1);
      if (first != second) return second < first ? 1 : 0;
    }
    if constexpr (kHasBound<Rule>) {
      // It is the one nearer to the middle of the query. Among duplicates it is
      // the first, which has the lower ids.
      const double first_end = references[parent.child].high(parent.axis);
      const Node& second = references[parent.child + 1];
      const double middle =
          query_node.low(parent.axis) + query_node.high(parent.axis);
      const double cut = first_end + second.low(parent.axis);
      // But where other points lie among them, the first may have too few to
      // give a bound, and the query's own child is sure to have its duplicates.
      if (middle == cut && parent.diameter > 0) [[unlikely]] {
        return int{query_node.first >= second.first &&
                   query_node.first < second.first + second.size};
      }
      return int{middle > cut} & int{second.high(parent.axis) > first_end};
    } else {
      return 0;
    }
  }

  // Whether to split the query node of a pair, and not its reference node.
  static bool SplitsQuery(const Node& query, const Node& reference) {
    // Unless node pairs are summarized whole, it pays to get to the blocks
    // sooner, and most of all where their bounds do the pruning.
    constexpr float kBias = kSummarizesNodes<Rule, Kind>                   ? 1
                            : kHasBound<Rule> && !kDeclaresSummarize<Rule> ? 4
                                                                           : 2;
    // Boxes of no size, as duplicates have, go by their counts. So do those
    // that are too large for a float.
    constexpr float kLongest = std::numeric_limits<float>::max();
    return (query.diameter > 0 || reference.diameter > 0) &&
                   (query.diameter < kLongest || reference.diameter < kLongest)
               ? query.diameter * kBias >= reference.diameter
               : query.size >= reference.size;
  }

  // Whether a query leaf's blocks take a reference node from here on. Where
  // node pairs are summarized on lanes, one of them costs less than its blocks.
  static bool GoesToBlocks(const Node& leaf, const Node& reference) {
    return !kDeclaresSummarizeNodePairs<Rule> || reference.is_leaf() ||
           SplitsQuery(leaf, reference);
  }
};

}  // namespace copse::internal
