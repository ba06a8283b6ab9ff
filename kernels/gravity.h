#pragma once

#include <cstdint>
#include <optional>

#include "copse/kernels/options.h"

// Newtonian gravity with G = 1, in open space of up to three dimensions. The
// points' weights are their masses. Both functions are collective, and return
// the rows of the bodies that this rank gave. Any units will do, but they throw
// InputError if a result is beyond the range of doubles.
namespace copse {

struct GravityParameters {
  // A body's potential is -mass / sqrt(r^2 + softening^2). With no softening,
  // bodies in the same place do nothing to each other.
  double softening = 0;
  // The opening angle, from 0 to 1. Two cells interact whole if their radii sum
  // to at most theta times their distance. 0 gives a direct sum.
  double theta = 0.45;
  // If it is set, theta is not used. Copse then chooses the order of its series
  // and which cells to open, so that about 99% of the accelerations have a
  // relative error below this. It is from 0, for a direct sum, to 0.1.
  std::optional<double> tolerance{};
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
