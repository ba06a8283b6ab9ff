#include "copse/experiments/internal/relaunch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "copse/comm/internal/launcher.h"

namespace copse::internal {
namespace {

std::string WithCounts(std::string launcher, const Setting& setting) {
  if (launcher.find("{ranks}") == std::string::npos) launcher += " -n {ranks}";
  for (const auto& [mark, count] :
       {std::pair<std::string, int>("{ranks}", setting.ranks),
        {"{threads}", setting.threads}}) {
    for (std::size_t at = 0; (at = launcher.find(mark)) != std::string::npos;) {
      launcher.replace(at, mark.size(), std::to_string(count));
    }
  }
  return launcher;
}

// The child is told to end if this process does. Returns its wait status.
int RunChild(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    execv(words[0], words.data());
    _exit(127);
  }
  if (child < 0) throw Error("no process could be started");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

std::vector<std::string> OwnCommand() {
  std::vector<std::string> words;
  std::ifstream line("/proc/self/cmdline");
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  words.at(0) = std::filesystem::read_symlink("/proc/self/exe");
  return words;
}

void Relaunch(const std::string& launcher, const Setting& setting,
              const std::vector<std::string>& variables) {
  std::vector<std::string> command = {"/usr/bin/env"};
  const auto add = [&](const std::vector<std::string>& words) {
    command.insert(command.end(), words.begin(), words.end());
  };
  if (launcher.empty()) add(LocalLauncherSettings());
  // Only the launcher is read by the shell. Not every one passes variables on.
  const std::string start =
      WithCounts(launcher.empty() ? "mpirun" : launcher, setting);
  add({"sh", "-c", "exec env " + start + " \"$@\"", "sh", "env"});
  add(variables);
  add(OwnCommand());
  const int status = RunChild(std::move(command));
  if (status == 0) return;
  throw Error(fmt::format(
      "the run on {} failed: `{}` ended with status {}", Describe(setting),
      start, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)));
}

}  // namespace copse::internal
