#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "copse/comm/collectives.h"
#include "copse/formulas/internal/formula_rule.h"
#include "copse/formulas/internal/reductions.h"

namespace copse::internal {

// Whether some resolved formulas read where the points are.
bool ReadsGeometry(const std::vector<Formula>& formulas);

// How the pairs of one set are visited.
enum class PairOrders {
  kBoth,
  kEither,        // Once, and it is taken if it is a pair in either order.
  kLowerIdFirst,  // Once, with the lower id as the query.
};

// The steps that every reduction takes from its formulas to a run of its rule.
// Its methods are collective.
//
// A formula is first *resolved*, which ties it to the trees' columns, and then
// *lowered*, after which it reads only terms and the geometry. Programs and
// intervals are made from lowered formulas.
class Derivation {
 public:
  // `call` names the reduction. Throws InputError unless all ranks have the
  // same formulas and `parameters`, and the trees have what the formulas read.
  Derivation(const PairSelection& pairs, std::string_view call,
             const std::vector<Formula>& values,
             PairOrders orders = PairOrders::kBoth,
             std::string_view parameters = {});
  Derivation(const Derivation&) = delete;
  Derivation& operator=(const Derivation&) = delete;

  const PairSelection& pairs() const { return pairs_; }
  const std::vector<Formula>& values() const { return values_; }  // Resolved.
  Formula distance() const { return sources_.distance(); }
  Terms& terms() { return terms_; }

  // Whether the condition is seen to take only pairs that are near each other.
  bool ExcludesFarPairs();

  // Leaves out the pairs for which a resolved condition does not hold.
  void Require(const Condition& condition);

  Formula Lower(const Formula& resolved) {
    return terms_.Extract({resolved})[0];
  }
  // With `keeps_ties`, see Intervals.
  const Interval& IntervalOf(const Formula& lowered, bool keeps_ties = true) {
    return (keeps_ties ? with_ties_ : without_ties_).Of(lowered);
  }

  // The sum of a resolved value over all pairs of two nodes, to rounding, and
  // the nodes for which it is right.
  struct NodeSum {
    Formula sum;
    Condition is_right;
  };
  NodeSum SumOverNodes(const Formula& value);

  // Whether the pairs are all those within a reach. A rule on `reach_basis()`
  // will then do, if it needs nothing else of the formulas.
  bool is_reach_alone() const {
    return pairs_.options.prune && condition_.indicator()->equals(1);
  }
  ReachBasis reach_basis() const {
    return {{squared_reach_}, pairs_.options.self_pairs};
  }

  // No term may be made after it. Nodes are pruned if they hold no pair, or if
  // `are_useless` holds. They are summarized if all their pairs are taken and
  // `have_summary` holds.
  FilterBasis MakeBasis(const Condition& are_useless,
                        const Condition& have_summary);

  // Runs a Rule<ReachBasis> if that will do, and otherwise a Rule<FilterBasis>.
  template <template <class> class Rule>
  auto RunOnEitherBasis(bool summarizes, const auto&... members) {
    return is_reach_alone() ? Run(Rule<ReachBasis>{{reach_basis()}, members...})
                            : Run(Rule<FilterBasis>{
                                  {MakeBasis(false, summarizes)}, members...});
  }

  // `advice` says how a user might get more pruning from this reduction.
  template <class Rule>
  auto Run(Rule rule, std::string_view advice = {}) {
    Together(pairs_.queries.context(), [&] { rule.Prepare(); });
    const KdTree queries = Rule::kRunsPrograms
                               ? terms_.TakeTree(PairRole::kQuery)
                               : pairs_.queries;
    Statistics before;
    const RunOptions options = OptionsOfRun(before, advice);
    auto result = RunOn(rule, queries, options);
    AddFigures(before, *options.statistics);
    return result;
  }

 private:
  template <class Rule>
  auto RunOn(const Rule& rule, const KdTree& queries,
             const RunOptions& options) {
    const bool in_tree_order = pairs_.options.in_tree_order;
    const auto references = [&] {
      if (!Rule::kRunsPrograms) return pairs_.references;
      return shares_terms_ ? queries : terms_.TakeTree(PairRole::kReference);
    };
    KeptReferences* const kept = pairs_.kept_if_used();
    if (kept == nullptr || !Rule::kRunsPrograms) {
      return in_tree_order
                 ? RunInTreeOrder(rule, queries, references(), options)
                 : copse::Run(rule, queries, references(), options);
    }
    using Search = PreparedSearch<Rule>;
    const auto search =
        std::static_pointer_cast<const Search>(kept->searches.Get(
            {typeid(Rule), terms_.KeysOfReferences(), rule.StatParameters()},
            [&] {
              return std::make_shared<const Search>(rule, references());
            }));
    return search->Run(rule, in_tree_order ? queries.InTreeOrder() : queries,
                       options);
  }

  bool ResolveByDistanceAlone();
  RunOptions OptionsOfRun(Statistics& before, std::string_view advice);
  void AddFigures(const Statistics& before, const Statistics& after) const;

  const PairSelection& pairs_;
  const bool shares_terms_;
  Sources sources_;
  Terms terms_;
  Intervals with_ties_;
  Intervals without_ties_;
  std::vector<Formula> values_;
  // A pair is taken if it is within the reach and meets the resolved condition.
  double squared_reach_ = kInfinity;
  Condition condition_ = true;
  Statistics statistics_;  // Unless the caller has given some.
};

}  // namespace copse::internal
