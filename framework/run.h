#pragma once

#include "copse/base/lane_math.h"
#include "copse/framework/bins.h"
#include "copse/framework/checker/audit.h"
#include "copse/framework/results.h"
#include "copse/framework/run/execute.h"
#include "copse/framework/run_options.h"
#include "copse/framework/verdict.h"
#include "copse/framework/views.h"
#include "copse/framework/with_metric.h"
#include "copse/trees/kd_tree.h"

// This header has all that you need to write a rule and run it. See
// docs/rule-reference.md.
namespace copse {

// Collective. Runs the rule for every query against all the references. The two
// may be the same tree. The rule must be the same on all ranks. Throws
// InputError if the ranks differ in the rule's type, the trees or the
// scheduler.
//
// Returns the results for this rank's rows of `queries`, in the same order. If
// the rule has only a Global, it returns that, on all ranks. If the rule has
// both, it returns an Outcome. If the rule throws on any rank, all ranks throw
// a copse::Error.
template <class Rule>
auto Run(const Rule& rule, const KdTree& queries, const KdTree& references,
         const RunOptions& options = {}) {
  return internal::ExecuteIfValid<internal::QuickToRun>(
      rule, queries, references, {"Run", options});
}

// Like `Run`, but the rows are the queries that this rank owns, in order of
// position, which is how `KdTree::SetOwnedValues` takes them. A rule with Links
// returns positions instead of ids.
template <class Rule>
auto RunInTreeOrder(const Rule& rule, const KdTree& queries,
                    const KdTree& references, const RunOptions& options = {}) {
  return internal::ExecuteIfValid<internal::QuickToRun>(
      rule, queries, references, {"RunInTreeOrder", options, true});
}

// Like `Run`, but never calls `Score`, so every pair reaches the base case.
template <class Rule>
auto RunBruteForce(const Rule& rule, const KdTree& queries,
                   const KdTree& references, const RunOptions& options = {}) {
  return internal::ExecuteIfValid<internal::Audit>(rule, queries, references,
                                                   {"RunBruteForce", options});
}

}  // namespace copse
