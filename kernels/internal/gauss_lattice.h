#pragma once

#include <optional>

#include "copse/trees/kd_tree.h"

namespace copse::internal {

struct LatticeSetting {
  double bandwidth;
  // The error of a sum may be tolerance * sum + floor.
  double tolerance;
  double floor;
};

// Collective. For each owned query, the sum of share * kernel over all
// references, where the kernel is a Gaussian that is 1 at its peak.
//
// It is the quickest way where all points lie within some tens of
// bandwidths. The Gaussian is interpolated at both its ends, on one lattice
// that covers the references and one that covers the queries. From lattice to
// lattice it is a product over the axes, and so a product of small matrices.
//
// `shares` has one for each owned reference, and those of all ranks sum to 1.
// The space must be flat. Returns nothing if it is periodic, if it has more
// than three dimensions, or if the lattices would be too large for so few
// points.
std::optional<Eigen::VectorXd> SumOnLattices(const KdTree& queries,
                                             const KdTree& references,
                                             const Eigen::VectorXd& shares,
                                             const LatticeSetting& setting);

}  // namespace copse::internal
