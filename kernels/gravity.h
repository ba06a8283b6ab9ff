#pragma once

#include <cstdint>

#include "copse/kernels/options.h"

// Newtonian gravity with G = 1, in open space of up to three dimensions. The
// weights are the masses. All are collective, and give this rank's rows.
// Any units will do, but a field beyond the range of doubles is an InputError.
namespace copse {

struct GravityParameters {
  // A body's potential is -mass / sqrt(r^2 + softening^2). With none, bodies in
  // the same place do nothing to each other.
  double softening = 0;
  // Two cells interact whole if their radii sum to at most theta times their
  // distance. From 0, for a direct sum, to 1.
  double theta = 0.45;
};

struct GravityField {
  Matrix<double> accelerations;
  Eigen::VectorXd potentials;
};

GravityField Gravity(const KdTree& bodies,
                     const GravityParameters& parameters = {},
                     const RunOptions& options = {});
GravityField Gravity(const Context& context, const Points& positions,
                     const GravityParameters& parameters = {},
                     const KernelOptions& options = {});

}  // namespace copse
