#pragma once

#include <cstdint>

#include "copse/base/lanes.h"

namespace copse::internal {

// How many of the pairs between two ranges of positions a pass visits.
enum class PairsVisited { kAll, kSome, kNone };

// Decides by their positions which pairs of points a pass visits. With two
// sets, it visits all. With one set, it may leave out the pair of a point and
// itself.
//
// If a pair gives the same result either way round, it is visited once. Think
// of the positions as a circle: each query takes the half of the other points
// that follow it. That gives every grain an equal load.
template <bool kSymmetric>
class PairFilter {
 public:
  PairFilter(bool one_tree, bool one_way, bool self_pairs, std::int64_t points)
      : least_step_(self_pairs ? 0 : 1),
        half_(points / 2),
        one_way_(one_way),
        skips_self_(one_tree && !self_pairs) {}

  // Each range is given by its first position and its size.
  PairsVisited Between(std::int64_t query, std::int64_t queries,
                       std::int64_t reference, std::int64_t references) const {
    const std::int64_t least = reference - (query + queries - 1);
    const std::int64_t most = reference + references - 1 - query;
    if (!halves()) {
      return skips_self_ && least <= 0 && most >= 0 ? PairsVisited::kSome
                                                    : PairsVisited::kAll;
    }
    if ((least >= least_step_ && most <= half_) || most < -half_) {
      return PairsVisited::kAll;
    }
    return (least >= -half_ && most < least_step_) || least > half_
               ? PairsVisited::kNone
               : PairsVisited::kSome;
  }

  // How many pairs of the two ranges are visited. Where a symmetric pass visits
  // only some, it is an estimate.
  double Count(std::int64_t query, std::int64_t queries, std::int64_t reference,
               std::int64_t references) const {
    const double all =
        static_cast<double>(queries) * static_cast<double>(references);
    if (Between(query, queries, reference, references) == PairsVisited::kAll)
      return all;
    const auto shared = static_cast<double>(Max(
        Min(query + queries, reference + references) - Max(query, reference),
        0));
    const double others = (all - shared) / (halves() ? 2 : 1);
    return skips_self_ ? others : others + shared;
  }

  // How many references, from `reference` up to at most `end`, are all visited
  // by the same lanes of a block.
  std::int64_t Alike(std::int64_t block, std::int64_t queries,
                     std::int64_t reference, std::int64_t end) const {
    const std::int64_t run =
        (reference < block ? Min(block, end) : end) - reference;
    return Between(block, queries, reference, run) == PairsVisited::kSome ? 1
                                                                          : run;
  }

  // The lanes of a block that visit one reference, where `Between` gives kSome.
  Mask Visited(std::int64_t block, std::int64_t reference) const {
    const Integers step = reference - block - LaneNumbers();
    if (!halves()) return step != 0;
    return (step >= least_step_ && step <= half_) || step < -half_;
  }

  bool skips_self() const { return skips_self_; }
  // No query visits the references up to so many positions before it.
  std::int64_t skipped_before() const { return halves() ? half_ : 0; }
  // Whether each pair is visited one way only.
  bool halves() const { return kSymmetric && one_way_; }

 private:
  std::int64_t least_step_;
  std::int64_t half_;
  bool one_way_;
  bool skips_self_;
};

}  // namespace copse::internal
