#include "copse/comm/internal/launcher.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "copse/comm/internal/launch.h"

namespace copse::internal {
namespace {

bool IsSet(const char* name) { return std::getenv(name) != nullptr; }

// 0 if it is not set.
int NumberOf(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? 0 : std::atoi(value);
}

// These launchers may themselves run inside a step of Slurm: Open MPI's,
// MPICH's and Intel's, MVAPICH's, Cray's two, and Flux.
bool IsUnderOtherThanSrun() {
  return std::ranges::any_of(
      std::array{"OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS",
                 "MV2_COMM_WORLD_SIZE", "PALS_RANKID", "ALPS_APP_PE",
                 "FLUX_TASK_RANK"},
      IsSet);
}

bool HasPmi() {
  return std::ranges::any_of(std::array{"PMI_RANK", "PMI_ID", "PMIX_RANK"},
                             IsSet);
}

// The shell of `srun --pty` is the task, and hands the step's variables down.
// The tasks of a further srun have them too, but no terminal.
bool IsInShellOfStep() {
  return IsSet("SLURM_PTY_PORT") && NumberOf("SLURM_TASK_PID") != getpid() &&
         std::ifstream("/dev/tty").is_open();
}

}  // namespace

bool IsUnderLauncher() {
  if (IsUnderOtherThanSrun()) return true;
  if (!IsSet("SLURM_STEP_NUM_TASKS")) return HasPmi();
  return RanksAnnounced() > 1 && !IsInShellOfStep();
}

int RanksAnnounced() {
  for (const char* name :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"}) {
    if (IsSet(name)) return NumberOf(name);
  }
  return IsUnderOtherThanSrun() ? 0 : NumberOf("SLURM_STEP_NUM_TASKS");
}

bool IsFirstTaskWithoutPmi() {
  return IsUnderLauncher() && !IsUnderOtherThanSrun() && !HasPmi() &&
         IsSet("SLURM_PROCID") && NumberOf("SLURM_PROCID") == 0;
}

std::vector<std::string> SlurmVariables() {
  std::vector<std::string> variables = Environment();
  std::erase_if(variables, [](const std::string& text) {
    // The settings of PMIx itself are the user's own.
    return !text.starts_with("SLURM_") && !text.starts_with("PMI_") &&
           (!text.starts_with("PMIX_") || text.starts_with("PMIX_MCA_"));
  });
  return variables;
}

}  // namespace copse::internal
