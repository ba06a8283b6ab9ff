#include "copse/kernels/gravity.h"

#include <fmt/format.h>

#include "copse/kernels/internal/gravity_units.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {

GravityField Gravity(const KdTree& bodies, const GravityParameters& parameters,
                     const RunOptions& options) {
  const auto& [softening, theta] = parameters;
  internal::RequireSameCall(
      "Gravity", fmt::format("softening = {}, theta = {}", softening, theta),
      bodies, bodies);
  if (!(softening >= 0 && softening <= 1e150)) {
    throw InputError(fmt::format(
        "the softening must be from 0 to 1e150, not {}", softening));
  }
  if (!(theta >= 0 && theta <= 1)) {
    throw InputError(fmt::format("theta must be from 0 to 1, not {}", theta));
  }
  if (const Space space = bodies.space();
      space.on_sphere() || !space.sides().empty()) {
    throw InputError("gravity needs open space, not a box or the sphere");
  }
  internal::RequireEuclidean("forces", bodies);
  if (!bodies.space().means().empty())
    throw InputError("gravity takes no standardized positions");
  if (bodies.dimensions() > 3) {
    throw InputError(fmt::format("gravity takes up to 3 coordinates, not {}",
                                 bodies.dimensions()));
  }
  const internal::GravityUnits units(internal::WithWeights(bodies), parameters);
  return units.FieldOf(
      Run(units.rule(), units.bodies(), units.bodies(), options));
}

GravityField Gravity(const Context& context, const Points& positions,
                     const GravityParameters& parameters,
                     const KernelOptions& options) {
  return Gravity(internal::BuildWeighted(context, positions, options),
                 parameters, options.run);
}

}  // namespace copse
