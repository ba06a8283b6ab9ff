#include "copse/comm/internal/mpi_start.h"

#include <fmt/format.h>
#include <link.h>
#include <mpi.h>

#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "copse/base/error.h"
#include "copse/comm/internal/launcher.h"
#include "copse/comm/internal/session_folder.h"

namespace copse::internal {
namespace {

#ifdef OPEN_MPI
constexpr int kOpenMpiVersion = 10000 * OMPI_MAJOR_VERSION +
                                100 * OMPI_MINOR_VERSION + OMPI_RELEASE_VERSION;
#else
constexpr int kOpenMpiVersion = 0;
#endif

constexpr const char* kSrunRemedy =
    "give srun --mpi=pmix, or another of `srun --mpi=list` that this MPI takes";

// A rank that fails alone must not wait in MPI_Finalize for the others: leaving
// without it makes the launcher end them.
void EndMpi(int exit_status, void* /*unused*/) {
  if (exit_status == 0 && !MpiHasEnded()) MPI_Finalize();
}

// Copse calls MPI from one thread at a time, but at a lower level the program
// could not call it beside them, and see `WarnOfUcx`.
int InitMpi() {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  on_exit(EndMpi, nullptr);
  return level;
}

// The program may call MPI itself once it has a context, so even one rank needs
// it. Meanwhile Slurm is hidden, or Open MPI would look for the step's tasks.
int StartAlone() {
  static const SessionFolder folder;
  const std::vector<std::string> hidden = SlurmVariables();
  const auto name_of = [](const std::string& variable) {
    return variable.substr(0, variable.find('='));
  };
  for (const std::string& variable : hidden)
    unsetenv(name_of(variable).c_str());
  // Spares the process Open MPI's helper daemon.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", /*replace=*/0);
  setenv(SessionFolder::kVariable, folder.path().c_str(), /*replace=*/0);
  const int level = InitMpi();
  unsetenv(SessionFolder::kVariable);
  for (const std::string& variable : hidden) {
    const std::string name = name_of(variable);
    setenv(name.c_str(), &variable[name.size() + 1], /*replace=*/1);
  }
  return level;
}

int StartAsRank() {
  // Such an Open MPI mostly aborts, and advises that it be built again.
  if (kOpenMpiVersion > 0 && kOpenMpiVersion < 50000 && IsFirstTaskWithoutPmi())
    fmt::print(stderr, "copse: note: if MPI fails to start, {}\n", kSrunRemedy);
  const int announced = RanksAnnounced();
  const int level = InitMpi();
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size > 1 || announced <= 1) return level;
  throw InputError(fmt::format(
      "{} tasks were started, but MPI has made each a job of one rank: {}, or "
      "use the mpirun of {}",
      announced, kSrunRemedy, MpiVersion()));
}

// Open MPI before 4.1.7 tells UCX that a single thread will use it, unless the
// level is MPI_THREAD_MULTIPLE. Modules that it has not chosen are unloaded.
void WarnOfUcx() {
  static bool has_looked = false;
  if (kOpenMpiVersion == 0 || kOpenMpiVersion >= 40107 ||
      std::exchange(has_looked, true)) {
    return;
  }
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const auto is_ucx = [](dl_phdr_info* module, std::size_t, void*) -> int {
    return std::strstr(module->dlpi_name, "mca_pml_ucx") != nullptr;
  };
  if (rank > 0 || size == 1 || dl_iterate_phdr(is_ucx, nullptr) == 0) return;
  fmt::print(stderr,
             "copse: warning: {} does not make UCX safe for several threads at "
             "MPI_THREAD_SERIALIZED: start MPI with MPI_THREAD_MULTIPLE\n",
             MpiVersion());
}

}  // namespace

bool MpiHasEnded() {
  int ended = 0;
  MPI_Finalized(&ended);
  return ended != 0;
}

int EnsureMpi() {
  if (MpiHasEnded()) throw Error("MPI has already been finalized");
  int started = 0;
  int level = 0;
  MPI_Initialized(&started);
  if (started != 0) {
    MPI_Query_thread(&level);
  } else {
    level = IsUnderLauncher() ? StartAsRank() : StartAlone();
  }
  if (level < MPI_THREAD_SERIALIZED) {
    throw Error(
        "Copse needs the thread level MPI_THREAD_SERIALIZED or higher: start "
        "MPI with MPI_Init_thread, or leave that to Copse");
  }
  if (level < MPI_THREAD_MULTIPLE) WarnOfUcx();
  return level;
}

std::string MpiVersion() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, 0);
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, text.find_first_of(std::string_view(",\n\0", 3)));
}

}  // namespace copse::internal
