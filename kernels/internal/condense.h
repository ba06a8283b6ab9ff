#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "copse/kernels/internal/merge_tree.h"

// Lambda is 1 / length. Sets grow with the length, so a cluster is met from its
// death to its birth.
namespace copse::internal {

// A cluster, as far as it has been met. A set that is too small to be one has
// only a size and a lowest id.
struct Cluster {
  double Stability(double birth) const {
    return lambdas - birth * static_cast<double>(size);
  }
  // Excess of mass: what it offers its parent, and whether that is itself.
  double Offer(double birth) const {
    return std::max(Stability(birth), best_below);
  }
  bool BeatsBelow(double birth) const {
    return !(best_below > Stability(birth));
  }

  std::int64_t size = 0;
  std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
  double death = 0;  // The highest lambda at which it is whole or loses points.
  double lambdas = 0;  // The sum, over its points, of that at which they leave.
  double best_below = 0;  // The most stability that its descendants offer.
};

// A cluster that has all that joins a set below some length.
struct Choice {
  std::int64_t name = kNobody;  // Its lowest id.
  double death = 0;
  double below = 0;
};

// What a set's children need to know of its growth.
struct Growth {
  double large_at = kInfinity;  // The length at which it became a cluster.
  // The child whose cluster went on as the set's first, if one did.
  std::int64_t founder = kNobody;
  // The last cluster that was born as it grew and beats its descendants.
  Choice choice;
};

// For the sets of a MergeTree that are not points.
struct CondensedTree {
  DealtTable<Cluster> clusters;  // Each set's, when it joins its parent.
  DealtTable<Growth> growths;
};

// Collective. As in Campello, Moulavi and Sander (PAKDD 2013). Every sum is in
// an order that no ids, ranks or threads decide.
CondensedTree Condense(const Context& context, const MergeTree& tree,
                       std::int64_t min_cluster_size);

}  // namespace copse::internal
