#pragma once

#include "copse/framework/run.h"

namespace copse {

// Runs a rule many times on the same trees, as in a search for the best
// bandwidth. The statistics of the nodes are computed only once:
//
//   const copse::PreparedRun prepared(Density{1.0}, queries, references);
//   for (const double h : bandwidths) Use(prepared.Run(Density{h}));
//
// It uses the columns that the trees had when it was made.
template <class Rule>
class PreparedRun {
  static_assert(internal::IsValidRule<Rule>());

 public:
  // Collective.
  PreparedRun(const Rule& rule, const KdTree& queries, const KdTree& references)
      : queries_(queries), references_(references) {
    const internal::Runtime::Call call(queries.context().runtime());
    internal::CheckCallOf(rule, queries, references, {"PreparedRun", {}});
    trees_.emplace(rule, queries_, references_);
  }
  PreparedRun(const PreparedRun&) = delete;
  PreparedRun& operator=(const PreparedRun&) = delete;

  // Collective. Works like `copse::Run`. The rule may differ from the one that
  // was given to the constructor, in anything that its LeafStat and MergeStats
  // do not read.
  auto Run(const Rule& rule, const RunOptions& options = {}) const {
    const internal::Runtime::Call call(queries_.context().runtime());
    const internal::Request request{"PreparedRun::Run", options};
    internal::CheckCallOf(rule, queries_, references_, request);
    internal::QuickToRun mode;
    return internal::RunOnPrepared(rule, *trees_, request, mode);
  }

 private:
  const KdTree queries_;
  const KdTree references_;
  std::optional<internal::PreparedTrees<Rule, true>> trees_;
};

// Runs a rule many times against the same references, with new queries each
// time. The statistics of the references are computed only once, so a call does
// not have to go over all of them:
//
//   const copse::PreparedSearch search(Density{1.0}, references);
//   search.Run(Density{1.0}, copse::BuildQueries(references, points));
//
// It uses the columns that the references had when it was made.
template <class Rule>
class PreparedSearch {
  static_assert(internal::IsValidRule<Rule>());
  using Trees = internal::PreparedTrees<Rule, true>;

 public:
  // Collective.
  PreparedSearch(const Rule& rule, const KdTree& references)
      : references_(references) {
    const internal::Runtime::Call call(references.context().runtime());
    internal::CheckCallOf(rule, references, references, {"PreparedSearch", {}});
    prepared_.paged = Trees::PrepareReferences(rule, references_);
    using Plain = internal::RuleTypeIn<Rule>;
    if constexpr (internal::kHasRecord<Plain> &&
                  internal::kDeclaresCountingRule<Plain>) {
      auto counter = internal::CountingRuleOf(rule);
      prepared_.for_counting =
          internal::PreparedTrees<decltype(counter), true>::PrepareReferences(
              counter, references_);
    }
  }

  // Collective. Works like `copse::Run`. The rule may differ from the one that
  // was given to the constructor, in anything that its LeafStat and MergeStats
  // do not read.
  auto Run(const Rule& rule, const KdTree& queries,
           const RunOptions& options = {}) const {
    const internal::Runtime::Call call(queries.context().runtime());
    const internal::Request request{"PreparedSearch::Run", options};
    internal::CheckCallOf(rule, queries, references_, request);
    const Trees trees(rule, queries, references_, prepared_);
    internal::QuickToRun mode;
    return internal::RunOnPrepared(rule, trees, request, mode);
  }

 private:
  KdTree references_;
  internal::PreparedReferences prepared_;
};

}  // namespace copse
