#pragma once

#include "copse/io/internal/checkpoint_file.h"
#include "copse/io/internal/result_folder.h"

namespace copse::cli {

// One run's dealings with the checkpoint in its output folder. All calls are
// collective.
class Checkpoints {
 public:
  Checkpoints(const Context& context, internal::ResultFolder& folder,
              const internal::OrbitConditions& conditions);

  // Throws InputError if there is a checkpoint, which `Save` would replace.
  void RequireNone() const;

  // Replaces the state at the start by the checkpoint's, if there is one, and
  // tells the user. Throws InputError if it is not one of this run, within its
  // `steps`.
  void Resume(std::int64_t steps, internal::OrbitState& state);

  // Does nothing if the checkpoint is of this step already.
  void Save(const Matrix<double>& positions, const Matrix<double>& velocities,
            const Eigen::VectorXd& energy);

 private:
  bool Exists() const;
  void Tell(const std::string& note) const;

  const Context& context_;
  internal::ResultFolder& folder_;
  std::filesystem::path path_;
  internal::OrbitConditions conditions_;
  std::int64_t saved_step_ = 0;
};

}  // namespace copse::cli
