#pragma once

#include <cstdint>
#include <functional>

#include "copse/kernels/gravity.h"

namespace copse {

struct Orbits;

struct LeapfrogParameters {
  std::int64_t steps = 1;
  double dt = internal::kRequired;  // May be negative, to go back.
  GravityParameters gravity{};
  // If above 0, `on_snapshot` is called on all ranks after every so many steps,
  // but not after the last. It may make collective calls. It gets the orbits so
  // far, always for the rows that this rank gave, with NaN for removed points.
  std::int64_t snapshot_every = 0;
  std::function<void(const Orbits&)> on_snapshot{};
};

struct Orbits {
  // After the last step, with a row for each of this rank's bodies.
  Matrix<double> positions;
  Matrix<double> velocities;
  GravityField field;
  // Kinetic plus potential, at the start and after each step. On all ranks.
  // It is infinite if it is beyond the range of doubles.
  Eigen::VectorXd energy;
};

// Moves bodies under their own gravity, by kick, drift and kick. Between steps,
// each stays on the rank whose domain it is in. Collective.
Orbits Leapfrog(const Context& context, Matrix<double> positions,
                Matrix<double> velocities, const LeapfrogParameters& parameters,
                const KernelOptions& options = {});

// The same for the bodies of a tree. The velocities are for its rows.
//
// After each whole step, `bodies` becomes that step's tree, in tree order. It
// keeps its columns, and has the velocities in one named "velocity". The orbits
// are for the rows of the last tree, so another call can go on from them.
Orbits Leapfrog(KdTree& bodies, Matrix<double> velocities,
                const LeapfrogParameters& parameters,
                const RunOptions& options = {});

// Collective. Takes orbits for the rows of `bodies`, which is in tree order,
// and gives them for the rows that this rank gave, with NaN for removed points.
Orbits InGivenOrder(const KdTree& bodies, Orbits orbits);

}  // namespace copse
