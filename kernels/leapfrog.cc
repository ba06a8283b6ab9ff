#include "copse/kernels/leapfrog.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <utility>

#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

constexpr std::int64_t kMaxSteps = 100'000'000;
constexpr Column<"velocity", std::vector<double>> kVelocity;

void CheckStart(const KdTree& bodies, const Matrix<double>& velocities,
                const LeapfrogParameters& parameters) {
  if (parameters.steps < 0 || parameters.steps > kMaxSteps) {
    throw InputError(fmt::format("the steps must number 0 to {}, not {}",
                                 kMaxSteps, parameters.steps));
  }
  internal::RequireSet("dt", parameters.dt);
  if (!std::isfinite(parameters.dt) || parameters.dt == 0) {
    throw InputError(fmt::format(
        "the time step must be finite and not 0, but is {}", parameters.dt));
  }
  if (velocities.rows() != bodies.rows()) {
    throw InputError(fmt::format(
        "each body needs a velocity, but rank {} has {} for the {} that it {}",
        bodies.context().rank(), velocities.rows(), bodies.rows(),
        bodies.in_tree_order() ? "owns" : "gave"));
  }
  // Gravity will refuse the sphere, where a position has fewer components.
  if (velocities.cols() !=
      (bodies.space().on_sphere() ? 2 : bodies.dimensions())) {
    throw InputError(fmt::format(
        "each body needs a velocity of {} components, as its position has",
        bodies.dimensions()));
  }
  if (!internal::AllFinite(bodies.context(), velocities))
    throw InputError("a velocity is not finite");
}

// Only in so long a step can an acceleration that has underflowed move a body.
void CheckKick(const Context& context, const GravityField& field, double dt) {
  if (std::abs(dt) < 1e140) return;
  const auto all = Eigen::VectorXd::Map(field.accelerations.data(),
                                        field.accelerations.size());
  if (internal::MagnitudesOf(context, all).largest >=
      std::numeric_limits<double>::min()) {
    return;
  }
  throw InputError(
      "the accelerations are all below 1e-308, the limit of doubles, and "
      "would be lost in so long a time step: use a larger unit of time");
}

// The bodies, on the ranks that own them. All its calls are collective.
class Bodies {
 public:
  Bodies(const KdTree& tree, const Matrix<double>& velocities)
      : context_(tree.context()), tree_(tree) {
    tree_.SetColumn(kVelocity, velocities);
    tree_ = tree_.InTreeOrder();
  }

  const KdTree& tree() const { return tree_; }

  void FindField(const GravityParameters& gravity, const RunOptions& options) {
    field_ = Gravity(tree_, gravity, options);
  }

  void Kick(double dt) {
    CheckKick(context_, field_, 2 * dt);
    tree_.SetOwnedValues(
        kVelocity, internal::Evaluated<Matrix<double>>(
                       context_, velocities() + dt * field_.accelerations));
  }

  void Drift(double dt) {
    field_ = {};
    tree_ = tree_.Moved(internal::Evaluated<Matrix<double>>(
        context_, tree_.owned_coordinates() + dt * velocities()));
  }

  // Masses are brought near 1 for the sum, or its terms might overflow both
  // ways.
  double Energy() const {
    const KdTree weighted = internal::WithWeights(tree_);
    const auto masses = weighted.owned_values(kWeight);
    const double factor = internal::FactorToUnit(
        internal::MagnitudesOf(context_, masses).largest);
    const auto per_mass =
        (velocities().rowwise().squaredNorm() + field_.potentials) / 2;
    return AllReduce(context_,
                     internal::SumOf(
                         context_, (factor * masses).cwiseProduct(per_mass))) /
           factor;
  }

  Orbits OrbitsWith(Eigen::VectorXd energy) const {
    using internal::Evaluated;
    return {Evaluated<Matrix<double>>(context_, tree_.owned_coordinates()),
            Evaluated<Matrix<double>>(context_, velocities()),
            {Evaluated<Matrix<double>>(context_, field_.accelerations),
             Evaluated<Eigen::VectorXd>(context_, field_.potentials)},
            std::move(energy)};
  }

 private:
  Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>> velocities()
      const {
    return tree_.owned_values(kVelocity);
  }

  const Context context_;
  KdTree tree_;
  GravityField field_;
};

}  // namespace

Orbits Leapfrog(KdTree& bodies, Matrix<double> velocities,
                const LeapfrogParameters& parameters,
                const RunOptions& options) {
  const Context context = bodies.context();
  const double dt = parameters.dt;
  const std::int64_t snapshot_every =
      parameters.on_snapshot ? parameters.snapshot_every : 0;
  internal::RequireSameCall(
      "Leapfrog",
      fmt::format("steps = {}, dt = {}, softening = {}, theta = {}, "
                  "snapshot_every = {}",
                  parameters.steps, dt, parameters.gravity.softening,
                  parameters.gravity.theta, snapshot_every),
      bodies, bodies);
  Eigen::VectorXd energy;
  Together(context, [&] {
    CheckStart(bodies, velocities, parameters);
    energy.resize(parameters.steps + 1);
  });
  Bodies moving(bodies, std::exchange(velocities, {}));

  std::int64_t step = 0;
  RunOptions each = options;
  if (options.progress) {
    each.progress = [&](double share) {
      options.progress((static_cast<double>(step) + share) /
                       static_cast<double>(parameters.steps + 1));
    };
  }
  for (; step <= parameters.steps; ++step) {
    if (step > 0) {
      moving.Kick(dt / 2);
      moving.Drift(dt);
    }
    moving.FindField(parameters.gravity, each);
    if (step > 0) moving.Kick(dt / 2);
    bodies = moving.tree();
    energy[step] = moving.Energy();
    if (snapshot_every > 0 && step > 0 && step < parameters.steps &&
        step % snapshot_every == 0) {
      parameters.on_snapshot(
          InGivenOrder(bodies, moving.OrbitsWith(energy.head(step + 1))));
    }
  }
  return moving.OrbitsWith(std::move(energy));
}

Orbits InGivenOrder(const KdTree& bodies, Orbits orbits) {
  const auto place = [&](auto& rows) {
    rows = PlaceRows(bodies.context(), rows, bodies.owned_ids(),
                     bodies.given_points(), NAN);
  };
  place(orbits.positions);
  place(orbits.velocities);
  place(orbits.field.accelerations);
  place(orbits.field.potentials);
  return orbits;
}

Orbits Leapfrog(const Context& context, Matrix<double> positions,
                Matrix<double> velocities, const LeapfrogParameters& parameters,
                const KernelOptions& options) {
  KdTree bodies = internal::BuildWeighted(context, positions, options);
  positions = {};
  Orbits orbits =
      Leapfrog(bodies, std::move(velocities), parameters, options.run);
  return InGivenOrder(bodies, std::move(orbits));
}

}  // namespace copse
