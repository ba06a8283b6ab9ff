#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "copse/kernels/options.h"

namespace copse {

// Set either `k` or `radius`, to say who a point's neighbours are.
struct NormalsParameters {
  std::optional<std::int64_t> k{};  // Its k nearest others, 2 or more.
  std::optional<double> radius{};
  // Normals point towards it. Without it, they have z >= 0.
  std::optional<std::array<double, 3>> viewpoint{};
};

// For this rank's rows of the points. A row is NaN in all three if the point
// and its neighbours span no plane, as when they lie on a line.
struct SurfaceNormals {
  Matrix<double> normals;      // n x 3, of length 1.
  Matrix<double> eigenvalues;  // n x 3, rising.
  Eigen::VectorXd curvature;   // The least eigenvalue over the sum of all.
};

// Fits a plane to each point and its neighbours, from their covariance about
// their mean, which divides by their number (Hoppe et al., SIGGRAPH 1992). The
// results are the same bytes on any ranks and threads. Collective.
SurfaceNormals Normals(const KdTree& points,
                       const NormalsParameters& parameters,
                       const RunOptions& options = {});
SurfaceNormals Normals(const Context& context, const Points& points,
                       const NormalsParameters& parameters,
                       const KernelOptions& options = {});

}  // namespace copse
