#pragma once

#include "copse/framework/run_options.h"

namespace copse {

// What became of the pairs of a reduction, on all ranks together.
struct PairFigures {
  double pruned = 0;
  double summarized = 0;  // Taken as part of a whole node.
  double computed = 0;    // One by one.
};

struct OverOptions {
  // With one set, whether a point is paired with itself.
  bool self_pairs = false;
  // The rows of a result are the points that this rank owns, by position, as
  // from RunInTreeOrder.
  bool in_tree_order = false;
  // If false, every pair is computed, as by brute force.
  bool prune = true;
  // If false, formulas are always interpreted. The answers are the same.
  bool machine_code = true;
  // If set, each reduction adds its figures to it. All ranks set it, or none.
  PairFigures* figures = nullptr;
  // A run that takes longer, and prunes little, says why on standard error.
  double explain_after_seconds = 10;
  RunOptions run{};
};

struct SumOptions {
  // Each component of each query's sum may err by this share of the sum of its
  // terms' absolute values. With 0, it is right to rounding.
  double tolerance = 0;
};

}  // namespace copse
