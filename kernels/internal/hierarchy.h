#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "copse/base/lanes.h"
#include "copse/kernels/internal/dealt_table.h"
#include "copse/kernels/internal/slab_sort.h"

// Lambda is 1 / length. Sets grow with the length, so a cluster is met from its
// death to its birth.
namespace copse::internal {

// A cluster, as far as it has been met. A set that is too small to be one has
// only a size and a lowest id.
struct Cluster {
  bool is_leaf() const { return deepest_end == died_at; }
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
  // Until clusters are numbered: a set that joined it at its death.
  std::int64_t name = kNobody;
  // The length at which it splits, or loses its last points.
  double died_at = kInfinity;
  double deepest_end = kInfinity;  // The least, of it and its descendants.
  double lambdas = 0;  // The sum, over its points, of that at which they leave.
  double best_below = 0;  // The most stability that its descendants offer.
};

// A cluster that has been met in full. They are numbered in this order.
struct BornCluster {
  SortKey key() const {
    return SortKey(~std::bit_cast<std::uint64_t>(born_at)) << 64 |
           cluster.lowest;
  }
  auto operator<=>(const BornCluster& other) const {
    return key() <=> other.key();
  }
  bool operator==(const BornCluster& other) const {
    return key() == other.key();
  }

  Cluster cluster;
  std::int64_t parent;
  double born_at;  // A length, which is infinite for the root.
};

// Where a point leaves the last cluster that it is in.
struct Departure {
  std::int64_t cluster;
  double length;
};

// HDBSCAN's condensed tree.
struct Hierarchy {
  // This rank's share, by number. A parent comes before its children.
  Slab<BornCluster> clusters;
  Slab<Departure> departures;  // Of this rank's rows.
  double factor = 1;           // Lengths are in the user's unit times this.
  bool root_is_large = true;   // Enough so to be chosen.
};

}  // namespace copse::internal
