#pragma once

// A metric of one's own, and a rule that works with any. docs/extending.md
// explains each part.

#include "copse/framework/run.h"

// The points within a distance r of a point fill a cylinder along the third
// axis. Its radius is r, and it reaches r / squash up and down.
struct Cylinder {
  template <class Real>
  Real Add(const Real& total, const Real& separation, int axis) const {
    if (axis < 2) return total + separation * separation;
    const Real along = squash * separation;
    return copse::Max(total, along * along);
  }

  template <class Real>
  Real Squared(const Real& total) const {
    return total;
  }

  double squash;
};

// The nearest few references, by whichever metric the rule is run with.
struct NearestFew {
  using Result = copse::Nearest;
  using Bound = copse::Nearest::Bound;
  static constexpr bool kAnyMetric = true;
  static constexpr bool kSelfContained = true;
  static constexpr int kDimensions = 3;

  int k;

  int ResultWidth() const { return k; }
  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }
  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(query.bound().Excludes(
        copse::MinDistance(query, reference), reference.lowest_id()));
  }
  void BaseCase(const auto& pair, auto& nearest) const { nearest.Offer(pair); }
};
