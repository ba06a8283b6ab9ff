#include "copse/kernels/leapfrog.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/comm/collectives.h"
#include "copse/kernels/internal/parameter_checks.h"

namespace copse {
namespace {

constexpr std::int64_t kMaxSteps = 100'000'000;

void CheckStart(const Orbits& orbits, const LeapfrogParameters& parameters) {
  if (parameters.steps < 0 || parameters.steps > kMaxSteps) {
    throw InputError(fmt::format("the steps must number 0 to {}, not {}",
                                 kMaxSteps, parameters.steps));
  }
  internal::RequireSet("dt", parameters.dt);
  if (!std::isfinite(parameters.dt) || parameters.dt == 0) {
    throw InputError(fmt::format(
        "the time step must be finite and not 0, but is {}", parameters.dt));
  }
  if (orbits.velocities.rows() != orbits.positions.rows() ||
      orbits.velocities.cols() != orbits.positions.cols()) {
    throw InputError(fmt::format(
        "each body needs a velocity of {} components, as its position has",
        orbits.positions.cols()));
  }
  if (!orbits.velocities.allFinite())
    throw InputError("a velocity is not finite");
}

double EnergyOf(const Context& context, const Orbits& orbits,
                const KernelOptions& options) {
  const Eigen::VectorXd per_mass =
      (orbits.velocities.rowwise().squaredNorm() + orbits.field.potentials) / 2;
  return AllReduce(context, options.weights ? options.weights->dot(per_mass)
                                            : per_mass.sum());
}

}  // namespace

Orbits Leapfrog(const Context& context, Matrix<double> positions,
                Matrix<double> velocities, const LeapfrogParameters& parameters,
                const KernelOptions& options) {
  Orbits orbits{std::move(positions), std::move(velocities), {}, {}};
  Together(context, [&] { CheckStart(orbits, parameters); });
  const double dt = parameters.dt;
  std::int64_t step = 0;
  KernelOptions each = options;
  if (options.run.progress) {
    each.run.progress = [&](double share) {
      options.run.progress((static_cast<double>(step) + share) /
                           static_cast<double>(parameters.steps + 1));
    };
  }
  orbits.energy.resize(parameters.steps + 1);
  for (; step <= parameters.steps; ++step) {
    if (step > 0) {
      orbits.velocities += dt / 2 * orbits.field.accelerations;
      orbits.positions += dt * orbits.velocities;
    }
    orbits.field = Gravity(context, orbits.positions, parameters.gravity, each);
    if (step > 0) orbits.velocities += dt / 2 * orbits.field.accelerations;
    orbits.energy[step] = EnergyOf(context, orbits, options);
  }
  return orbits;
}

}  // namespace copse
