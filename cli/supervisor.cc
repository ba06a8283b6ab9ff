#include "copse/cli/supervisor.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include "copse/base/error.h"
#include "copse/base/internal/clock.h"
#include "copse/cli/signals.h"
#include "copse/comm/internal/launch.h"

namespace copse::cli {
namespace {

constexpr const char* kSupervisorVariable = "COPSE_SUPERVISOR";  // Its process.
constexpr const char* kTerminalVariable = "COPSE_ERRORS_GO_TO_TERMINAL";

// Rank 0 speaks by real-time signals, which queue, carry a number and name
// their sender. Any other number than this is an exit status.
constexpr int kGreeting = -1;

// For rank 0 to act on a signal, before mpirun is told to end the ranks.
constexpr double kPatienceSeconds = 3;

void Signal(int number) {
  if (const char* process = std::getenv(kSupervisorVariable))
    sigqueue(std::atoi(process), SIGRTMIN, {.sival_int = number});
}

class Supervision {
 public:
  explicit Supervision(pid_t launcher) : launcher_(launcher) {}

  // Takes the signals, which are blocked, until the launcher has ended.
  int Run(const sigset_t& signals) {
    constexpr timespec kPause = {0, 250'000'000};
    constexpr timespec kNoPause = {};
    siginfo_t info;
    while (!LauncherHasEnded()) {
      if (sigtimedwait(&signals, &info, &kPause) > 0) Take(info);
      if (deadline_ && internal::Now() > *deadline_) EndLauncher();
    }
    while (sigtimedwait(&signals, &info, &kNoPause) > 0) {
      if (info.si_signo == SIGRTMIN) Hear(info);
    }
    return Verdict(internal::AwaitChild(launcher_));
  }

 private:
  bool LauncherHasEnded() const {
    siginfo_t info{};
    waitid(P_PID, launcher_, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid != 0;
  }

  void Take(const siginfo_t& info) {
    const int signal = info.si_signo;
    if (signal == SIGRTMIN) {
      Hear(info);
    } else if (signal == SIGUSR1) {
      if (first_rank_) kill(launcher_, signal);
    } else if (signal == SIGTSTP) {
      kill(launcher_, SIGTSTP);
      raise(SIGSTOP);
      kill(launcher_, SIGCONT);
    } else if (signal != SIGCHLD && !stop_signal_) {
      stop_signal_ = signal;
      deadline_ = internal::Now() + kPatienceSeconds;
      PassOnStop();
    }
  }

  void Hear(const siginfo_t& info) {
    if (info.si_value.sival_int == kGreeting) {
      first_rank_ = info.si_pid;
      PassOnStop();
    } else {
      status_ = info.si_value.sival_int;
    }
  }

  void PassOnStop() const {
    if (stop_signal_ && first_rank_ && !status_)
      kill(*first_rank_, *stop_signal_);
  }

  void EndLauncher() {
    kill(launcher_, SIGTERM);
    deadline_.reset();
  }

  int Verdict(int launcher_status) const {
    // When another rank fails, it is mpirun that signals rank 0.
    if (status_ && (*status_ < 128 || stop_signal_)) return *status_;
    if (stop_signal_) {
      fmt::print(stderr, "copse: stopped by SIG{}\n",
                 sigabbrev_np(*stop_signal_));
      return 128 + *stop_signal_;
    }
    if (first_rank_) return launcher_status == 0 ? 1 : launcher_status;
    if (launcher_status == internal::kNotFoundStatus)
      throw InputError("starting ranks needs mpirun on the PATH");
    throw Error(fmt::format(
        "mpirun ended with status {} before the ranks had started. Open MPI "
        "says more with OMPI_MCA_orte_execute_quiet=0 in the environment",
        launcher_status));
  }

  const pid_t launcher_;
  std::optional<pid_t> first_rank_;
  std::optional<int> status_;
  std::optional<int> stop_signal_;
  std::optional<double> deadline_;
};

}  // namespace

int SuperviseRanks(int ranks, const Words& command_line) {
  sigset_t signals = SignalsOfUser();
  for (const int signal : {SIGCHLD, SIGTSTP, SIGRTMIN})
    sigaddset(&signals, signal);
  std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const internal::SessionFolder folder;
  Words environment = internal::LocalEnvironment(folder);
  environment.push_back(fmt::format("{}={}", kSupervisorVariable, getpid()));
  if (ErrorsGoToTerminal())
    environment.push_back(fmt::format("{}=1", kTerminalVariable));
  Words program = {std::filesystem::read_symlink("/proc/self/exe")};
  program.insert(program.end(), command_line.begin(), command_line.end());
  Words command = internal::Shielded(program);
  command.insert(command.begin(), {"mpirun", "-n", std::to_string(ranks)});
  return Supervision(internal::StartChild(command, environment,
                                          /*is_detached=*/true))
      .Run(signals);
}

bool IsSupervised() { return std::getenv(kSupervisorVariable) != nullptr; }

void GreetSupervisor() { Signal(kGreeting); }

void TellSupervisor(int exit_status) { Signal(exit_status); }

bool ErrorsGoToTerminal() {
  return std::getenv(kTerminalVariable) != nullptr ||
         isatty(STDERR_FILENO) != 0;
}

}  // namespace copse::cli
