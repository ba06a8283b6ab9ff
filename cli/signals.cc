#include "copse/cli/signals.h"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "copse/base/internal/clock.h"
#include "copse/cli/supervisor.h"
#include "copse/comm/internal/failure.h"
#include "copse/io/internal/result_folder.h"

namespace copse::cli {
namespace {

enum class Result { kEarlier, kBeingPlaced, kInPlace };

// Never destroyed, since the thread runs on while the process exits.
struct Orders {
  std::mutex mutex;
  const Context* context = nullptr;
  std::optional<int> rank;
  Result result = Result::kEarlier;
  const char* step = "";
  double seconds = 0;
  double deadline = 0;
  std::optional<int> status;
};
Orders& orders = *new Orders;

[[noreturn]] void Exit(int status) {
  if (orders.rank == 0) TellSupervisor(status);
  std::_Exit(status);
}

[[noreturn]] void Stop(int signal) {
  const std::string kept = internal::ResultFolder::AbandonAll();
  // A launcher signals all ranks, and kills those that linger. So the others
  // leave the word to rank 0, and speak only if the signal was for them alone.
  const int rank = orders.rank.value_or(0);
  if (rank > 0) std::this_thread::sleep_for(std::chrono::seconds(2));
  if (rank == 0 && orders.result != Result::kEarlier && kept.empty()) {
    fmt::print(stderr,
               "copse: the result is in place, but SIG{} has cut off its "
               "summary or trace\n",
               sigabbrev_np(signal));
    Exit(0);
  }
  if (orders.rank || !IsSupervised()) {
    fmt::print(stderr, "copse: {}stopped by SIG{}{}\n",
               rank > 0 ? fmt::format("rank {} was ", rank) : "",
               sigabbrev_np(signal), kept.empty() ? "" : "; " + kept);
  }
  Exit(128 + signal);
}

// For an exception that nothing can catch, as on a thread of TBB's.
[[noreturn]] void OnTerminate() {
  internal::ResultFolder::AbandonAll();
  const internal::Bytes failure = internal::FailureOf([] {
    if (std::current_exception()) throw;
    throw Error("the program cannot go on");
  });
  fmt::print(stderr, "copse: {}\n", internal::MessageOf(failure));
  std::_Exit(1);
}

void KeepWatch(sigset_t signals) {
  bool has_let_one_pass = false;
  while (true) {
    constexpr timespec kPause = {0, 250'000'000};
    const int signal = sigtimedwait(&signals, nullptr, &kPause);
    const std::lock_guard lock(orders.mutex);
    if (signal == SIGUSR1) {
      fmt::print(stderr, "copse: {}\n",
                 orders.context != nullptr
                     ? orders.context->Status()
                     : std::string("a rank is in ") + orders.step);
    } else if (signal > 0) {
      if (orders.status) std::_Exit(*orders.status);
      if (orders.rank != 0 || orders.result != Result::kInPlace ||
          std::exchange(has_let_one_pass, true)) {
        Stop(signal);
      }
      fmt::print(stderr, "copse: SIG{} came after the result was in place\n",
                 sigabbrev_np(signal));
    } else if (orders.seconds > 0 && internal::Now() > orders.deadline) {
      fmt::print(stderr,
                 "copse: {} has taken over {} s, so some rank is stopped or "
                 "out of reach\n",
                 orders.step, orders.seconds);
      std::_Exit(1);
    }
  }
}

}  // namespace

sigset_t SignalsOfUser() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

void StartSignalThread() {
  const sigset_t signals = SignalsOfUser();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // Past a limit on the size of files, a write then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  if (IsSupervised()) prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::set_terminate(OnTerminate);
  std::thread(KeepWatch, signals).detach();
}

void LimitTime(const char* step, double seconds) {
  const std::lock_guard lock(orders.mutex);
  orders.step = step;
  orders.seconds = seconds;
  orders.deadline = internal::Now() + seconds;
}

void CommitDespiteSignals(const std::function<void()>& commit) {
  const auto note = [](Result result) {
    const std::lock_guard lock(orders.mutex);
    orders.result = result;
  };
  note(Result::kBeingPlaced);
  try {
    commit();
  } catch (...) {
    note(Result::kEarlier);
    throw;
  }
  note(Result::kInPlace);
}

void Conclude(int status) {
  const std::lock_guard lock(orders.mutex);
  orders.status = status;
  if (orders.rank == 0) TellSupervisor(status);
}

SignalContext::SignalContext(const Context& context) {
  const std::lock_guard lock(orders.mutex);
  orders.context = &context;
  orders.rank = context.rank();
  if (orders.rank == 0) GreetSupervisor();
}

SignalContext::~SignalContext() {
  const std::lock_guard lock(orders.mutex);
  orders.context = nullptr;
}

}  // namespace copse::cli
