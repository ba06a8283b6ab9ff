#pragma once

#include <optional>
#include <string_view>
#include <type_traits>

#include "copse/framework/pass/pass.h"
#include "copse/framework/traversal/node_stats.h"
#include "copse/framework/traversal/pair_filter.h"
#include "copse/framework/with_metric.h"

namespace copse::internal {

// Throws InputError unless a rule for so many dimensions, with a metric that is
// Euclidean or is not, can run on this tree.
void CheckSpace(const KdTree& tree, int dimensions, bool is_euclidean);

// Returns step(space), for the MetricSpace of a tree. If kSpecializes, two and
// three dimensions get a type of their own, whose loops are unrolled.
template <bool kSpecializes, class RuleArg, class Step>
auto DispatchOnDimensions(const KdTree& tree, const RuleArg& rule_arg,
                          Step step) {
  using M = MetricTypeIn<RuleArg>;
  constexpr int kFixed = FixedDimensions<RuleTypeIn<RuleArg>>();
  const Geometry& geometry = tree.data().geometry;
  if constexpr (kSpecializes && kFixed == kAnyDimensions) {
    if (geometry.dimensions == 2)
      return step(MetricSpace<2, M>(geometry, MetricIn(rule_arg)));
    if (geometry.dimensions == 3)
      return step(MetricSpace<3, M>(geometry, MetricIn(rule_arg)));
  }
  return step(MetricSpace<kFixed, M>(geometry, MetricIn(rule_arg)));
}

// The two trees of a run, with the columns that a rule reads and with its
// statistics. `RuleArg` is a rule, or a WithMetric of one.
template <class RuleArg, bool kSpecializes>
class PreparedTrees {
  using Rule = RuleTypeIn<RuleArg>;

 public:
  // Collective. The trees must outlive it.
  PreparedTrees(const RuleArg& rule_arg, const KdTree& queries,
                const KdTree& references)
      : queries_(queries),
        references_(references),
        paged_references_(references, NamesOf(ReferenceColumnsOf<Rule>()),
                          ReferenceStatBytes(RuleIn(rule_arg))) {
    CheckSpace(queries, FixedDimensions<Rule>(),
               std::is_same_v<MetricTypeIn<RuleArg>, Euclidean>);
    const std::size_t query_stat_bytes = QueryStatBytes(RuleIn(rule_arg));
    if (queries.Label() != references.Label() ||
        query_stat_bytes != paged_references_.stat_bytes() ||
        !std::is_same_v<typename PlainViews<Rule>::Queries,
                        typename PlainViews<Rule>::References>) {
      paged_queries_.emplace(queries, NamesOf(QueryColumnsOf<Rule>()),
                             query_stat_bytes);
    }
    DispatchOnDimensions<kSpecializes>(
        queries, rule_arg, [&]<class Space>(const Space& space) {
          using Views = RuleViews<Rule, Space>;
          ComputeStats<typename Views::References>(RuleIn(rule_arg), space,
                                                   paged_references_);
          if (paged_queries_)
            ComputeStats<typename Views::Queries>(RuleIn(rule_arg), space,
                                                  *paged_queries_);
        });
    // A symmetric rule promises the same either way round only for sides that
    // are alike.
    if constexpr (kIsSymmetric<Rule> && kSidesListAlike<Rule>) {
      is_one_way_enough_ = queries == references &&
                           HaveSameValues(queries, references,
                                          NamesOf(ReferenceColumnsOf<Rule>()));
    }
  }

  const KdTree& queries() const { return queries_; }
  const KdTree& references() const { return references_; }
  const PagedTree& paged_queries() const {
    return paged_queries_ ? *paged_queries_ : paged_references_;
  }
  const PagedTree& paged_references() const { return paged_references_; }

  PairFilter<kIsSymmetric<Rule>> FilterFor(const Rule& rule) const {
    return {queries_ == references_, is_one_way_enough_, CountsSelfPairs(rule),
            queries_.size()};
  }

 private:
  const KdTree& queries_;
  const KdTree& references_;
  PagedTree paged_references_;
  std::optional<PagedTree>
      paged_queries_;  // Unless the other serves both sides.
  bool is_one_way_enough_ = false;
};

}  // namespace copse::internal
