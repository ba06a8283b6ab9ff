#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/comm/collectives.h"
#include "copse/io/internal/file_list.h"
#include "copse/io/internal/open_table.h"
#include "copse/io/internal/words.h"
#include "copse/kernels/leapfrog.h"

namespace copse::cli {
namespace {

class GravityCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"gravity", "accelerations, potentials and orbits of bodies",
            "--input stars.csv --weights mass --softening 0.01 --output out"};
  }
  Abilities abilities() const override {
    return {.weights = true, .box = false};
  }
  std::string sample() const override { return "plummer:20000"; }

  std::vector<Option> Options() override {
    return {{"softening", "E", "Plummer softening length (0)", &softening_},
            {"theta", "T", "Opening angle; 0 sums directly", &theta_,
             fmt::format("{}", GravityParameters().theta)},
            {"steps", "N", "Leapfrog steps", &steps_, "0"},
            {"dt", "DT", "The time of a step", &dt_},
            {"velocities", "FILE|A,B,C",
             "A file, or columns of the input (at rest)", &velocities_}};
  }

  Words Prepare(const CommonOptions& common) override {
    RequireWithin("softening", softening_, 0, 1e150);
    RequireWithin("theta", theta_, 0, 1);
    RequireWithin("steps", steps_, 0, 1e8);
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
    if (velocities_ && !std::filesystem::exists(*velocities_) &&
        common.input.is_given() &&
        (velocities_->find(',') != std::string::npos ||
         velocities_->find_first_of("./") == std::string::npos)) {
      velocity_columns_ = internal::SplitAt(',', *velocities_);
    }
    if (steps_ == 0) return {"accelerations", "potentials"};
    return {"accelerations", "potentials", "positions", "velocities", "energy"};
  }

  Words extra_columns() const override { return velocity_columns_; }

  std::optional<Tolerance> ToleranceOf(
      const std::string& /*result*/) const override {
    if (steps_ > 0) return std::nullopt;  // Orbits drift apart.
    return Tolerance{1e-9 + 0.1 * std::pow(theta_.value_or(0), 3)};
  }

  void Compute(KernelRun& work) const override {
    const GravityParameters gravity{softening_.value_or(0), theta_.value_or(0)};
    Input& input = work.inputs.input;
    if (steps_ == 0) {
      const KdTree bodies = work.Build(input);
      return AddField(
          NamingTheFile(input,
                        [&] { return Gravity(bodies, gravity, work.run); }),
          work);
    }
    Matrix<double> velocities = StartingVelocities(work.context, input);
    Orbits orbits = NamingTheFile(input, [&] {
      return Leapfrog(work.context, std::move(input.set.points),
                      std::move(velocities),
                      {steps_.value_or(0), dt_.value_or(0), gravity},
                      {work.tree, work.run, input.weights});
    });
    work.owned_points = orbits.positions.rows();
    work.remarks.push_back(fmt::format("The energy went from {:.8g} to {:.8g}.",
                                       orbits.energy[0],
                                       orbits.energy.tail<1>()[0]));
    AddField(std::move(orbits.field), work);
    work.Add("positions", std::move(orbits.positions), work.AxisNames());
    work.Add("velocities", std::move(orbits.velocities), work.AxisNames("v"));
    work.AddShared("energy", std::move(orbits.energy));
  }

 private:
  static void AddField(GravityField field, KernelRun& work) {
    work.Add("accelerations", std::move(field.accelerations),
             work.AxisNames("a"));
    work.Add("potentials", std::move(field.potentials));
  }

  Matrix<double> StartingVelocities(const Context& context,
                                    Input& input) const {
    if (!velocity_columns_.empty()) return std::move(input.set.extras);
    if (!velocities_)
      return Matrix<double>::Zero(input.set.points.rows(), input.dimensions);
    Words columns;
    Together(context, [&] {
      if (velocities_->find(":/") != std::string::npos) return;
      const auto table =
          internal::OpenTable(internal::ExpandGlobs({*velocities_})[0]);
      for (const char* name : {"vx", "vy", "vz"}) {
        for (const internal::TableColumn& column : table->schema().columns) {
          if (internal::Lowered(column.name) == name)
            columns.push_back(column.name);
        }
      }
    });
    return ReadBeside(context, input, {{*velocities_}, columns});
  }

  std::optional<double> softening_;
  std::optional<double> theta_;
  std::optional<std::int64_t> steps_;
  std::optional<double> dt_;
  std::optional<std::string> velocities_;
  Words velocity_columns_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeGravityCommand() {
  return std::make_unique<GravityCommand>();
}

}  // namespace copse::cli
