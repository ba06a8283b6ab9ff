#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/cli/checkpoints.h"
#include "copse/cli/kernel_command.h"
#include "copse/cli/loader.h"
#include "copse/comm/collectives.h"
#include "copse/io/internal/words.h"
#include "copse/kernels/leapfrog.h"

namespace copse::cli {
namespace {

class GravityCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"gravity", "compute accelerations, potentials and orbits",
            "--input stars.csv --weights mass --softening 0.01 --output out"};
  }
  Abilities abilities() const override {
    return {.weights = true, .box = false};
  }
  std::string sample() const override { return "plummer:20000"; }

  std::vector<Option> Options() override {
    return {
        {"softening", "E", "Plummer softening length (default: 0)",
         &softening_},
        {"tolerance", "T", "Target relative error, for 99% of the forces",
         &tolerance_},
        {"theta", "T", "Or an opening angle; 0 is exact (default: 0.45)",
         &theta_},
        {"steps", "N", "Number of leapfrog time steps", &steps_, "0"},
        {"dt", "DT", "Length of a time step", &dt_},
        {"velocities", "FILE|A,B,C",
         "Starting velocities: a file, or columns (default: 0)", &velocities_},
        {"checkpoint-every", "N", "Save a checkpoint in --output every N steps",
         &checkpoint_every_},
        {"resume", "", "Continue from that checkpoint, if there is one",
         &resumes_}};
  }

  Words Prepare(const CommonOptions& common) override {
    RequireWithin("softening", softening_, 0, 1e150);
    RequireWithin("theta", theta_, 0, 1);
    RequireWithin("tolerance", tolerance_, 0, 0.1);
    if (theta_ && tolerance_)
      throw InputError("--tolerance chooses the angle, so leave out --theta");
    if (!tolerance_) theta_ = theta_.value_or(GravityParameters().theta);
    RequireWithin("steps", steps_, 0, 1e8);
    RequireWithin("checkpoint-every", checkpoint_every_, 1, 1e8);
    if (UsesCheckpoints() && (steps_ == 0 || !common.output)) {
      throw InputError(fmt::format(
          "--{} needs {}", checkpoint_every_ ? "checkpoint-every" : "resume",
          steps_ == 0 ? "--steps N" : "--output DIR"));
    }
    if (steps_ > 0 && common.index)
      throw InputError("--steps moves the bodies, so it needs --input");
    if (steps_ > 0 && !dt_) {
      if (common.input.is_given()) throw InputError("--steps needs --dt");
      // Unit masses collapse in about 1 / sqrt(N).
      dt_ = 0.002 / std::sqrt(common.ForSample().points + 1);
      softening_ = softening_.value_or(0.05);
    }
    softening_ = softening_.value_or(0);
    if (dt_ && (*dt_ == 0 || std::isinf(*dt_))) {
      throw InputError("--dt must be finite and not 0");
    }
    if (velocities_ && !common.loader->Has(*velocities_) &&
        common.input.is_given() &&
        (velocities_->find(',') != std::string::npos ||
         velocities_->find_first_of("./") == std::string::npos)) {
      velocity_columns_ = internal::SplitAt(',', *velocities_);
    }
    if (steps_ == 0) return {"accelerations", "potentials"};
    return {"accelerations", "potentials", "positions", "velocities", "energy"};
  }

  void Resume() override { resumes_ = UsesCheckpoints(); }

  Words extra_columns() const override { return velocity_columns_; }

  std::optional<Tolerance> ToleranceOf(
      const std::string& /*result*/) const override {
    if (steps_ > 0) return std::nullopt;  // Orbits drift apart.
    return Tolerance{1e-9 + 0.1 * std::pow(theta_.value_or(0), 3) +
                     10 * tolerance_.value_or(0)};
  }

  std::int64_t TableWidth(std::int64_t dimensions) const override {
    return (steps_ > 0 ? 3 : 1) * dimensions + 1;
  }

  void Compute(KernelRun& work) const override {
    const GravityParameters gravity{softening_.value_or(0), theta_.value_or(0),
                                    tolerance_};
    Input& input = work.inputs.input;
    if (steps_ == 0) {
      const KdTree bodies = work.Build(input);
      return AddField(
          NamingTheFile(input,
                        [&] { return Gravity(bodies, gravity, work.run); }),
          work);
    }
    Orbits orbits = Move(work, gravity);
    work.remarks.push_back(fmt::format("The energy went from {:.8g} to {:.8g}.",
                                       orbits.energy[0],
                                       orbits.energy.tail<1>()[0]));
    AddField(std::move(orbits.field), work);
    work.AddRows("positions", std::move(orbits.positions), work.AxisNames());
    work.AddRows("velocities", std::move(orbits.velocities),
                 work.AxisNames("v"));
    work.AddShared("energy", std::move(orbits.energy));
  }

 private:
  bool UsesCheckpoints() const { return checkpoint_every_ || resumes_; }

  // The energy covers all steps, those before a checkpoint too.
  Orbits Move(KernelRun& work, const GravityParameters& gravity) const {
    Input& input = work.inputs.input;
    Matrix<double> velocities = StartingVelocities(work);
    internal::OrbitState state{std::move(input.OwnPoints(work.context)),
                               std::move(velocities)};
    LeapfrogParameters leapfrog{steps_.value_or(0), dt_.value_or(0), gravity};
    std::optional<Checkpoints> checkpoints;
    if (UsesCheckpoints()) {
      checkpoints.emplace(work.context, *work.folder,
                          ConditionsOfOrbits(work, leapfrog, state));
      resumes_ ? checkpoints->Resume(leapfrog.steps, state)
               : checkpoints->RequireNone();
    }
    const Eigen::VectorXd& earlier = state.energy;
    const std::int64_t done = std::max<std::int64_t>(earlier.size() - 1, 0);
    const auto all_energy = [&](const Orbits& orbits) {
      Eigen::VectorXd all(done + orbits.energy.size());
      all.tail(orbits.energy.size()) = orbits.energy;
      all.head(earlier.size()) = earlier;
      return all;
    };
    leapfrog.steps -= done;
    leapfrog.snapshot_every = checkpoint_every_.value_or(0);
    leapfrog.on_snapshot = [&](const Orbits& orbits) {
      checkpoints.value().Save(orbits.positions, orbits.velocities,
                               all_energy(orbits));
    };

    input.set.points = std::move(state.positions);
    KdTree bodies = work.Build(input);
    if (work.rows_stay) {
      state.velocities =
          LookUpRows(work.context, state.velocities, bodies.owned_ids());
    }
    Orbits orbits = NamingTheFile(input, [&] {
      return Leapfrog(bodies, std::move(state.velocities), leapfrog, work.run);
    });
    work.owned_points = bodies.owned_points();
    work.SetIds(bodies);
    if (!work.rows_stay) orbits = InGivenOrder(bodies, std::move(orbits));
    // So that a finished run can be extended. A checkpoint's rows are by id.
    if (checkpoint_every_ && work.rows_stay) {
      leapfrog.on_snapshot(InGivenOrder(bodies, orbits));
    } else if (checkpoint_every_) {
      leapfrog.on_snapshot(orbits);
    }
    orbits.energy = all_energy(orbits);
    return orbits;
  }

  static internal::OrbitConditions ConditionsOfOrbits(
      const KernelRun& work, const LeapfrogParameters& leapfrog,
      const internal::OrbitState& start) {
    const Input& input = work.inputs.input;
    const auto digest = [&](const auto& values) {
      return internal::DigestOfShares(work.context,
                                      std::span(values.data(), values.size()));
    };
    return {.bodies = input.size,
            .dimensions = input.dimensions,
            .dt = leapfrog.dt,
            .softening = leapfrog.gravity.softening,
            .accuracy =
                leapfrog.gravity.theta - leapfrog.gravity.tolerance.value_or(0),
            .positions = digest(start.positions),
            .velocities = digest(start.velocities),
            .masses = digest(input.weights.value_or(
                Eigen::VectorXd::Ones(start.positions.rows())))};
  }

  static void AddField(GravityField field, KernelRun& work) {
    work.AddRows("accelerations", std::move(field.accelerations),
                 work.AxisNames("a"));
    work.AddRows("potentials", std::move(field.potentials));
  }

  Matrix<double> StartingVelocities(KernelRun& work) const {
    Input& input = work.inputs.input;
    if (!velocity_columns_.empty()) return std::move(input.set.extras);
    if (!velocities_)
      return Matrix<double>::Zero(input.points().rows(), input.dimensions);
    return work.inputs.LoadBeside(
        work.context, input,
        {.name = *velocities_, .usual_columns = {"vx", "vy", "vz"}});
  }

  std::optional<double> softening_;
  std::optional<double> theta_;
  std::optional<double> tolerance_;
  std::optional<std::int64_t> steps_;
  std::optional<double> dt_;
  std::optional<std::string> velocities_;
  Words velocity_columns_;
  std::optional<std::int64_t> checkpoint_every_;
  bool resumes_ = false;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeGravityCommand() {
  return std::make_unique<GravityCommand>();
}

}  // namespace copse::cli
