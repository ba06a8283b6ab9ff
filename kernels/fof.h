#pragma once

#include <cstdint>

#include "copse/kernels/options.h"

namespace copse {

struct FofParameters {
  // Points this close, or closer, are friends.
  double link_length = internal::kRequired;
  std::int64_t min_size = 1;  // Smaller groups are left out.
};

// Groups are numbered from 0, in the order of their lowest members.
struct FofGroups {
  // For this rank's rows of the points. -1 in a group that was left out.
  Eigen::VectorX<std::int64_t> labels;

  // For the groups whose lowest member this rank gave, so that the ranks' rows
  // lie end to end in the order of the labels.
  Eigen::VectorX<std::int64_t> sizes;
  Eigen::VectorXd masses;
  // The mean, by mass, of the members' images nearest to the lowest, wrapped.
  // NaN on a periodic axis that the group half spans. On the sphere, the
  // direction of the mean, as a longitude from 0 to 360 and a latitude.
  Matrix<double> centers;
};

// Friends-of-friends: the sets of points that chains of friends join. The
// weights are the masses. Collective.
FofGroups Fof(const KdTree& points, const FofParameters& parameters,
              const RunOptions& options = {});
FofGroups Fof(const Context& context, const Points& points,
              const FofParameters& parameters,
              const KernelOptions& options = {});

// The side of a cube that has one point's share of the box, of which a link
// length is often given as a fraction. Throws InputError unless every axis is
// periodic.
double MeanSeparation(const KdTree& points);

}  // namespace copse
