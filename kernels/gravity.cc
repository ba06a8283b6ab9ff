#include "copse/kernels/gravity.h"

#include <fmt/format.h>

#include <cmath>

#include "copse/kernels/internal/gravity_rule.h"
#include "copse/kernels/internal/gravity_units.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/rough_pull_rule.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

void CheckGravity(const KdTree& bodies, const GravityParameters& parameters) {
  const auto& [softening, theta, tolerance] = parameters;
  internal::RequireSameCall(
      "Gravity",
      fmt::format("softening = {}, theta = {}, tolerance = {}", softening,
                  theta, tolerance ? fmt::to_string(*tolerance) : "none"),
      bodies, bodies);
  if (!(softening >= 0 && softening <= 1e150)) {
    throw InputError(fmt::format(
        "the softening must be from 0 to 1e150, not {}", softening));
  }
  if (!(theta >= 0 && theta <= 1)) {
    throw InputError(fmt::format("theta must be from 0 to 1, not {}", theta));
  }
  if (tolerance && !(*tolerance >= 0 && *tolerance <= 0.1)) {
    throw InputError(
        fmt::format("the tolerance must be from 0 to 0.1, not {}", *tolerance));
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
}

template <int kOrder>
GravityField FieldOfOrder(const internal::GravityUnits& units, double theta,
                          const Eigen::VectorXd& allowed_errors,
                          const RunOptions& options) {
  KdTree bodies = units.bodies();
  bodies.SetOwnedValues(internal::kAllowedError, allowed_errors);
  return units.FieldOf(Run(internal::GravityRule<kOrder>{units.law(), theta},
                           bodies, bodies, options));
}

// If each cell may err by a share s of a body's acceleration, the 99th centile
// of the bodies' relative errors is at most about factor * s^power. These are
// fitted to the worst of Plummer spheres, uniform and clustered points,
// galaxies and a laser scan.
struct ErrorFit {
  double factor;
  double power;
};

template <int kOrder>
GravityField FieldWithin(double tolerance, ErrorFit fit, double widest_angle,
                         const internal::GravityUnits& units,
                         const RunOptions& options) {
  const KdTree& bodies = units.bodies();
  // On a plane or a line, the pulls of near bodies cancel more often.
  const auto box = bodies.bounding_box().array();
  const double factor =
      fit.factor * ((box.col(1) > box.col(0)).count() < 3 ? 1.8 : 1);
  const internal::RoughPullRule rough{
      units.law().softening, std::pow(tolerance / factor, 1 / fit.power)};
  return FieldOfOrder<kOrder>(
      units, widest_angle,
      RunInTreeOrder(rough, bodies, bodies, internal::WithoutProgress(options)),
      options);
}

}  // namespace

GravityField Gravity(const KdTree& bodies, const GravityParameters& parameters,
                     const RunOptions& options) {
  CheckGravity(bodies, parameters);
  const internal::GravityUnits units(internal::WithWeights(bodies),
                                     parameters.softening);
  // Each order has the tolerances for which it is the quickest.
  const double tolerance = parameters.tolerance.value_or(0);
  if (tolerance >= 5e-3)
    return FieldWithin<3>(tolerance, {1.15, 0.715}, 0.9, units, options);
  if (tolerance >= 2e-4)
    return FieldWithin<5>(tolerance, {1.55, 0.86}, 0.8, units, options);
  if (tolerance > 0)
    return FieldWithin<8>(tolerance, {0.55, 0.89}, 0.7, units, options);
  return FieldOfOrder<5>(
      units, parameters.tolerance ? 0 : parameters.theta,
      internal::VectorOf(bodies.context(), bodies.owned_points(),
                         [](auto /*body*/) { return kInfinity; }),
      options);
}

GravityField Gravity(const Context& context, const Points& positions,
                     const GravityParameters& parameters,
                     const KernelOptions& options) {
  return Gravity(internal::BuildWeighted(context, positions, options),
                 parameters, options.run);
}

}  // namespace copse
