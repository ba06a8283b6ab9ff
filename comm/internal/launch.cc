#include "copse/comm/internal/launch.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "copse/base/error.h"
#include "copse/comm/internal/launcher.h"

namespace copse::internal {
namespace {

constexpr std::pair<const char*, const char*> kOpenMpiSettings[] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"OMPI_MCA_oob_tcp_if_include", "lo"},
    {"OMPI_MCA_btl_tcp_if_include", "lo"},
    {"OMPI_MCA_plm", "isolated"},
    {"OMPI_MCA_ras", "^alps,gridengine,lsf,slurm,tm"},
    // The ranks say what went wrong, once.
    {"OMPI_MCA_orte_execute_quiet", "1"},
    // One host needs no search for network hardware, which takes 0.2 s.
    {"OMPI_MCA_pml", "ob1"},
    // Open MPI 5's names for some of the above.
    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
    {"PRTE_MCA_hwloc_default_binding_policy", "none"},
};

// Takes the first and last character off each argument, and runs what is left.
constexpr const char* kUnshield =
    R"(for word; do shift; word=${word#?}; set -- "$@" "${word%?}"; done; exec "$@")";

std::vector<char*> PointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace

std::vector<std::string> Environment() {
  char** end = environ;
  while (*end != nullptr) ++end;
  return {environ, end};
}

std::vector<std::string> LocalEnvironment(const SessionFolder& folder) {
  std::vector<std::string> variables = Environment();
  for (const std::string& variable : SlurmVariables())
    std::erase(variables, variable);
  const auto suggest = [&](const char* name, const std::string& value) {
    if (std::getenv(name) == nullptr) variables.push_back(name + ('=' + value));
  };
  suggest("HOME", folder.path().parent_path());
  suggest(SessionFolder::kVariable, folder.path());
  for (const auto& [name, value] : kOpenMpiSettings) suggest(name, value);
  return variables;
}

std::vector<std::string> Shielded(const std::vector<std::string>& command) {
  std::vector<std::string> words = {"/bin/sh", "-c", kUnshield, "sh"};
  for (const std::string& word : command) words.push_back('[' + word + ']');
  return words;
}

pid_t StartChild(std::vector<std::string> command,
                 std::vector<std::string> environment, bool is_detached) {
  const std::vector<char*> words = PointersTo(command);
  const std::vector<char*> variables = PointersTo(environment);
  const pid_t parent = getpid();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw Error("no process could be started");
  if (child > 0) return child;
  if (is_detached) {
    setpgid(0, 0);
    std::signal(SIGTTOU, SIG_IGN);  // It may still write to the terminal.
  }
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  execvpe(words[0], words.data(), variables.data());
  _exit(kNotFoundStatus);
}

int AwaitChild(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace copse::internal
