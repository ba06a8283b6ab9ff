#pragma once

#include "copse/formulas/over.h"
#include "copse/kernels/internal/magnitudes.h"
#include "copse/trees/distance.h"
#include "copse/trees/kd_tree.h"

// Distances are computed from their squares, which underflow for lengths below
// about 1e-154. Where points may lie that close, a kernel runs on a magnified
// copy of its trees.
namespace copse::internal {

// What a kernel's answer depends on.
struct DistanceUse {
  // The shortest length that distances are compared with.
  double length = kInfinity;
  bool reports_distances = false;
  bool orders_neighbors = false;
};

struct MagnifiedTrees {
  Radius RadiusOf(double length) const { return Radius(length * factor); }

  // All their pairs. A kernel's user has no formula to be advised about.
  PairSet Pairs(const RunOptions& options, bool in_tree_order = false) const {
    return Over(queries, references,
                {.in_tree_order = in_tree_order,
                 .explain_after_seconds = kInfinity,
                 .run = options});
  }

  // Those that are no farther apart than a length in the caller's unit.
  PairSet PairsWithin(double length, const RunOptions& options,
                      bool in_tree_order = false) const {
    if (length == kInfinity) return Pairs(options, in_tree_order);
    return Pairs(options, in_tree_order).Where([&](const auto& pair) {
      return pair.distance <= length * factor;
    });
  }

  // Brings distances back to the caller's unit.
  template <class Dense>
  void UnscaleDistances(Dense& distances) const {
    if (factor != 1) distances /= factor;
  }

  KdTree queries;
  KdTree references;
  double factor = 1;  // A power of two.
};

// Collective. Those of the tree's coordinates and of the sides of its box.
Magnitudes LengthsIn(const KdTree& tree);

// Collective. The trees times 2^exponent. One set stays one set, and each side
// keeps its weights.
MagnifiedTrees ScaleBoth(const KdTree& queries, const KdTree& references,
                         int exponent);

// Collective. The trees themselves, unless the answer needs them magnified.
// Throws InputError if the answer depends on distances that are still too short
// to be computed.
MagnifiedTrees Magnify(const KdTree& queries, const KdTree& references,
                       const DistanceUse& use);

}  // namespace copse::internal
