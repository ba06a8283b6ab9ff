#include "copse/cli/checkpoints.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/internal/shared_file.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

// What the stored run had, where this one differs.
std::vector<std::string> DifferencesOf(const internal::OrbitConditions& stored,
                                       const internal::OrbitConditions& now) {
  std::vector<std::string> differences;
  const auto compare = [&](std::string_view option, double was, double is) {
    if (was != is)
      differences.push_back(fmt::format("--{} {}, not {}", option, was, is));
  };
  compare("dt", stored.dt, now.dt);
  compare("softening", stored.softening, now.softening);
  if (stored.accuracy >= 0 && now.accuracy >= 0) {
    compare("theta", stored.accuracy, now.accuracy);
  } else if (stored.accuracy != now.accuracy) {
    const auto option = [](double accuracy) {
      return fmt::format("--{} {}", accuracy < 0 ? "tolerance" : "theta",
                         std::abs(accuracy));
    };
    differences.push_back(option(stored.accuracy) + ", not " +
                          option(now.accuracy));
  }
  if (stored.bodies != now.bodies || stored.dimensions != now.dimensions) {
    differences.push_back(fmt::format("{} points in {}-D, not {} in {}-D",
                                      stored.bodies, stored.dimensions,
                                      now.bodies, now.dimensions));
    return differences;
  }
  if (stored.positions != now.positions)
    differences.emplace_back("other points at the start");
  if (stored.velocities != now.velocities)
    differences.emplace_back("other velocities at the start");
  if (stored.masses != now.masses) differences.emplace_back("other masses");
  return differences;
}

}  // namespace

Checkpoints::Checkpoints(const Context& context, internal::ResultFolder& folder,
                         const internal::OrbitConditions& conditions)
    : context_(context),
      folder_(folder),
      path_(folder.path() / internal::kCheckpointName),
      conditions_(conditions) {}

void Checkpoints::RequireNone() const {
  if (!Exists()) return;
  throw InputError(
      fmt::format("{} is there already: give --resume to go on from it, or "
                  "delete it to start afresh",
                  path_.string()));
}

void Checkpoints::Resume(std::int64_t steps, internal::OrbitState& state) {
  if (!Exists()) {
    return Tell(fmt::format("{} has no checkpoint, so the run starts afresh",
                            folder_.path().string()));
  }
  const auto header = internal::ReadCheckpointHeader(context_, path_);
  const auto differences = DifferencesOf(header.conditions, conditions_);
  if (!differences.empty()) {
    throw InputError(fmt::format(
        "{}: it is of a run with {}. To start afresh, delete it or choose "
        "another folder",
        path_.string(), fmt::join(differences, ", and ")));
  }
  if (header.step > steps) {
    throw InputError(fmt::format(
        "{}: it is at step {}, beyond --steps {}, which counts from the start",
        path_.string(), header.step, steps));
  }
  const std::int64_t rows = state.positions.rows();
  state = {};  // Frees the memory first.
  state = internal::ReadCheckpoint(context_, path_, header, rows);
  saved_step_ = header.step;
  Tell(fmt::format("going on from step {} of {}, in {}", header.step, steps,
                   path_.string()));
}

void Checkpoints::Save(const Matrix<double>& positions,
                       const Matrix<double>& velocities,
                       const Eigen::VectorXd& energy) {
  const std::int64_t step = energy.size() - 1;
  if (step == saved_step_) return;
  const char* phase = context_.runtime().phase();
  context_.runtime().set_phase("writing a checkpoint");
  // Under a name used before, an NFS client might find the last checkpoint.
  const auto staged = folder_.Staged(fmt::format("checkpoint-{}", step));
  internal::WriteCheckpoint(context_, staged, conditions_, positions,
                            velocities, energy);
  folder_.KeepAsCheckpoint(staged);
  saved_step_ = step;
  context_.runtime().set_phase(phase);
}

// A link that leads nowhere counts, and a failure to look is an error.
bool Checkpoints::Exists() const {
  bool exists = false;
  Together(context_, [&] {
    if (context_.rank() > 0) return;
    internal::RefreshFoldersAbove(path_);
    exists = std::filesystem::exists(std::filesystem::symlink_status(path_));
  });
  return Broadcast(context_, int{exists}) != 0;
}

// At once, as a run that is killed prints no summary.
void Checkpoints::Tell(const std::string& note) const {
  if (context_.rank() == 0)
    fmt::print(stderr, "copse: note: {}\n", internal::Printable(note));
}

}  // namespace copse::cli
