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

// All that is needed to write a rule and run it. See docs/rule-reference.md.
namespace copse {

// Collective. Runs the rule for every query against all references, which may
// be the same tree. The rule is equal on all ranks. An InputError refuses ranks
// that differ in its type, in the trees or in the scheduler.
//
// Returns the results for this rank's rows of `queries`, in their
// order; or the rule's Global, the same on all ranks; or an Outcome of both.
// What the rule throws, on any rank, is thrown on all as a copse::Error.
template <class Rule>
auto Run(const Rule& rule, const KdTree& queries, const KdTree& references,
         const RunOptions& options = {}) {
  return internal::ExecuteIfValid<internal::QuickToRun>(
      rule, queries, references, {"Run", options});
}

// As `Run`, but the rows are the queries that this rank owns, by position, as
// `KdTree::SetOwnedValues` takes them. Links give positions in place of ids.
template <class Rule>
auto RunInTreeOrder(const Rule& rule, const KdTree& queries,
                    const KdTree& references, const RunOptions& options = {}) {
  return internal::ExecuteIfValid<internal::QuickToRun>(
      rule, queries, references, {"RunInTreeOrder", options, true});
}

// As `Run`, but never asks `Score`: every pair of points meets in a base case.
template <class Rule>
auto RunBruteForce(const Rule& rule, const KdTree& queries,
                   const KdTree& references, const RunOptions& options = {}) {
  return internal::ExecuteIfValid<internal::Audit>(rule, queries, references,
                                                   {"RunBruteForce", options});
}

}  // namespace copse
