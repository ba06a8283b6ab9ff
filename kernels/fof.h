#pragma once

#include <cstdint>

#include "copse/kernels/options.h"

namespace copse {

struct FofParameters {
  // Two points are friends if their distance is at most this.
  double link_length = internal::kRequired;
  // Groups with fewer points than this are left out.
  std::int64_t min_size = 1;
};

// Groups are numbered from 0, in the order of the lowest id in each.
struct FofGroups {
  // The group of each of this rank's rows, or -1 if its group was left out.
  Eigen::VectorX<std::int64_t> labels;

  // The rest have a row for each group whose lowest id is among the points that
  // this rank gave. Putting the ranks' rows end to end gives all the groups in
  // the order of their labels.
  Eigen::VectorX<std::int64_t> sizes;
  Eigen::VectorXd masses;
  // Each group's centre of mass. In a periodic box, each member is first moved
  // to its image nearest the member with the lowest id, and the centre is
  // wrapped back into the box. If the group spans half the box or more along a
  // periodic axis, that coordinate is NaN. On the sphere, the centre is the
  // direction of the mean, as a longitude from 0 to 360 and a latitude.
  Matrix<double> centers;
};

// Collective. Finds friends-of-friends groups, which are the sets of points
// that are connected by chains of friends. The weights are taken as masses.
FofGroups Fof(const KdTree& points, const FofParameters& parameters,
              const RunOptions& options = {});
FofGroups Fof(const Context& context, const Points& points,
              const FofParameters& parameters,
              const KernelOptions& options = {});

// Returns the side of a cube whose volume is that of the box divided by the
// number of points. A link length is often given as a fraction of this. Throws
// InputError unless every axis is periodic.
double MeanSpacing(const KdTree& points);

}  // namespace copse
