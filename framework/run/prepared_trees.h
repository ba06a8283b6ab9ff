#pragma once

#include <memory>
#include <optional>
#include <type_traits>

#include "copse/framework/pass/pass.h"
#include "copse/framework/run/spaces.h"
#include "copse/framework/traversal/node_stats.h"
#include "copse/framework/traversal/pair_filter.h"

namespace copse::internal {

// The references of many runs, with a rule's columns and statistics.
struct PreparedReferences {
  std::shared_ptr<const PagedTree> paged{};
  std::shared_ptr<const PagedTree> for_counting{};  // Of its CountingRule.
};

// The two trees of a run, with the columns that a rule reads and with its
// statistics. `RuleArg` is a rule, or a WithMetric of one.
template <class RuleArg, bool kSpecializes>
class PreparedTrees {
  using Rule = RuleTypeIn<RuleArg>;

 public:
  // Collective. The tree must outlive the result.
  static std::shared_ptr<const PagedTree> PrepareReferences(
      const RuleArg& rule_arg, const KdTree& references) {
    // Only the traversal of `Run` reads a saved tree as it goes.
    if (!kSpecializes) references.data();
    auto paged = std::make_shared<PagedTree>(
        references, NamesOf(ReferenceColumnsOf<Rule>()),
        ReferenceStatBytes(RuleIn(rule_arg)));
    DispatchOnSpace<kSpecializes>(
        references.outline().geometry, rule_arg,
        [&]<class Space>(const Space& space) {
          ComputeStats<typename RuleViews<Rule, Space>::References>(
              RuleIn(rule_arg), space, *paged);
        });
    return paged;
  }

  // Collective. The trees must outlive it.
  PreparedTrees(const RuleArg& rule_arg, const KdTree& queries,
                const KdTree& references,
                const PreparedReferences& prepared = {})
      : queries_(queries),
        references_(references),
        paged_references_(prepared.paged
                              ? prepared.paged
                              : PrepareReferences(rule_arg, references)),
        for_counting_(prepared.for_counting) {
    const Geometry& geometry = queries.data().geometry;
    const std::size_t query_stat_bytes = QueryStatBytes(RuleIn(rule_arg));
    if (queries != references ||
        queries.Fingerprint() != references.Fingerprint() ||
        query_stat_bytes != paged_references_->stat_bytes() ||
        !std::is_same_v<typename PlainViews<Rule>::Queries,
                        typename PlainViews<Rule>::References>) {
      paged_queries_.emplace(queries, NamesOf(QueryColumnsOf<Rule>()),
                             query_stat_bytes);
      DispatchOnSpace<kSpecializes>(
          geometry, rule_arg, [&]<class Space>(const Space& space) {
            ComputeStats<typename RuleViews<Rule, Space>::Queries>(
                RuleIn(rule_arg), space, *paged_queries_);
          });
    }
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
    return paged_queries_ ? *paged_queries_ : *paged_references_;
  }
  const PagedTree& paged_references() const { return *paged_references_; }

  PreparedReferences for_counting() const { return {for_counting_}; }

  PairFilter<kIsSymmetric<Rule>> FilterFor(const Rule& rule) const {
    return {queries_ == references_, is_one_way_enough_, CountsSelfPairs(rule),
            queries_.size()};
  }

 private:
  const KdTree& queries_;
  const KdTree& references_;
  std::shared_ptr<const PagedTree> paged_references_;
  std::shared_ptr<const PagedTree> for_counting_;
  // Empty if the references serve both sides.
  std::optional<PagedTree> paged_queries_;
  bool is_one_way_enough_ = false;
};

}  // namespace copse::internal
