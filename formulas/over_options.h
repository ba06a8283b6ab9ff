#pragma once

#include "copse/framework/run_options.h"

namespace copse {

// Counts what happened to the pairs of a reduction, on all ranks together.
struct PairStatistics {
  // The pairs that were skipped.
  double pruned_pairs = 0;
  // The pairs that were accounted for together with a whole node.
  double summarized_pairs = 0;
  // The pairs that were evaluated one by one.
  double computed_pairs = 0;
};

struct OverOptions {
  // With one set, whether a point is paired with itself.
  bool self_pairs = false;
  // If true, the rows of a result are the points that this rank owns, in order
  // of position, as with RunInTreeOrder.
  bool in_tree_order = false;
  // If false, every pair is computed, as by brute force.
  bool prune = true;
  // If false, formulas are interpreted instead of being translated to machine
  // code. The answers are the same.
  bool machine_code = true;
  // If set, each reduction adds its counts to it. Set it on all ranks or on
  // none.
  PairStatistics* statistics = nullptr;
  // If a run takes longer than this and prunes little, it prints the reason on
  // standard error.
  double explain_after_seconds = 10;
  RunOptions run{};
};

struct SumOptions {
  // The error in each component of a query's sum is at most this fraction of
  // the sum of its terms' absolute values. With 0, the only error is rounding.
  double tolerance = 0;
};

}  // namespace copse
