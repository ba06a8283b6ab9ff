#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "copse/kernels/options.h"

namespace copse {

// Set either `k` or `radius`, to say which points are a point's neighbours.
struct NormalParameters {
  // The number of nearest other points to use, which is at least 2.
  std::optional<std::int64_t> k{};
  std::optional<double> radius{};
  // If set, the normals point towards this place. If not, they have z >= 0.
  std::optional<std::array<double, 3>> viewpoint{};
};

// Each member has a row for each of this rank's rows of the points. If a point
// and its neighbours do not span a plane, as when they lie on a line, its row
// is NaN in all three.
struct SurfaceNormals {
  // The unit normals, n x 3.
  Matrix<double> normals;
  // The eigenvalues of the covariance in ascending order, n x 3.
  Matrix<double> eigenvalues;
  // The smallest eigenvalue divided by the sum of all three.
  Eigen::VectorXd curvature;
};

// Collective. Fits a plane to each point and its neighbours (Hoppe et al.,
// SIGGRAPH 1992). It uses their covariance about their mean, divided by their
// number. The results are exactly the same on any number of ranks and threads.
SurfaceNormals Normals(const KdTree& points, const NormalParameters& parameters,
                       const RunOptions& options = {});
SurfaceNormals Normals(const Context& context, const Points& points,
                       const NormalParameters& parameters,
                       const KernelOptions& options = {});

}  // namespace copse
