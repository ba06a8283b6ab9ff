#include "copse/comm/internal/launcher.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "copse/comm/error.h"

namespace copse::internal {
namespace {

// Set to "terminal" or "pipe", by where the launcher's standard error goes.
constexpr const char* kLocalRank = "COPSE_LOCAL_RANK";
constexpr const char* kLauncherErrors = "COPSE_LAUNCHER_ERRORS";

constexpr std::pair<const char*, const char*> kOpenMpiSettings[] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"OMPI_MCA_oob_tcp_if_include", "lo"},
    {"OMPI_MCA_btl_tcp_if_include", "lo"},
    {"OMPI_MCA_plm", "isolated"},
    // The ranks say what went wrong, once.
    {"OMPI_MCA_orte_execute_quiet", "1"},
    // One host needs no search for network hardware, which takes 0.2 s.
    {"OMPI_MCA_pml", "ob1"},
    // Open MPI 5's names for some of the above.
    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
    {"PRTE_MCA_hwloc_default_binding_policy", "none"},
};

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

bool IsUnderLauncher() {
  const std::string_view tasks = Variable("SLURM_STEP_NUM_TASKS");
  return !Variable("OMPI_COMM_WORLD_SIZE").empty() ||
         !Variable("PMI_RANK").empty() || !Variable("PMIX_RANK").empty() ||
         (!tasks.empty() && tasks != "1");
}

bool IsLocalRank() { return !Variable(kLocalRank).empty(); }

bool ErrorsGoToTerminal() {
  return Variable(kLocalRank) == "terminal" || isatty(STDERR_FILENO) != 0;
}

void SendErrorsPastLauncher() {
  if (Variable("PRTE_LAUNCHED").empty()) return;
  const int errors = open(std::string(Variable(kLauncherErrors)).c_str(),
                          O_WRONLY | O_APPEND | O_NONBLOCK);
  if (errors >= 0) dup2(errors, STDERR_FILENO);
}

std::vector<std::string> LocalLauncherSettings() {
  std::vector<std::string> settings;
  const auto suggest = [&](const char* name, const std::string& value) {
    if (std::getenv(name) == nullptr) settings.push_back(name + ('=' + value));
  };
  suggest("HOME", std::filesystem::temp_directory_path());
  for (const auto& [name, value] : kOpenMpiSettings) suggest(name, value);
  return settings;
}

void BecomeLocalRanks(int ranks, const std::vector<std::string>& arguments) {
  setenv(kLocalRank, ErrorsGoToTerminal() ? "terminal" : "pipe", 1);
  setenv(kLauncherErrors, fmt::format("/proc/{}/fd/2", getpid()).c_str(), 1);
  for (const std::string& setting : LocalLauncherSettings())
    putenv(strdup(setting.c_str()));

  std::vector<std::string> command = {
      "mpirun", "-n", std::to_string(ranks),
      std::filesystem::read_symlink("/proc/self/exe")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  throw InputError("starting ranks needs mpirun on the PATH: " +
                   std::generic_category().message(errno));
}

}  // namespace copse::internal
