#include "copse/cli/sentry.h"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <thread>

#include "copse/comm/internal/clock.h"
#include "copse/comm/internal/launcher.h"
#include "copse/io/internal/result_folder.h"

namespace copse::cli {
namespace {

// Never destroyed, since the thread runs on while the process exits.
struct Orders {
  std::mutex mutex;
  const Context* context = nullptr;
  int rank = 0;
  const char* step = "";
  double seconds = 0;
  double deadline = 0;
  std::optional<int> status;
};
Orders& orders = *new Orders;

[[noreturn]] void Stop(int signal, int rank) {
  const std::string kept = internal::ResultFolder::AbandonAll();
  // A launcher signals all ranks, and kills those that linger. So the others
  // leave the word to rank 0, and speak only if the signal was for them alone.
  if (rank > 0) std::this_thread::sleep_for(std::chrono::seconds(2));
  if (rank == 0) internal::SendErrorsPastLauncher();
  fmt::print(stderr, "copse: {}stopped by SIG{}{}\n",
             rank > 0 ? fmt::format("rank {} was ", rank) : "",
             sigabbrev_np(signal),
             kept.empty() ? "" : "; " + kept + " is as it was");
  std::_Exit(128 + signal);
}

void KeepWatch(sigset_t signals) {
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
      Stop(signal, orders.rank);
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

void PostSentry() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    // One that is ignored, as under nohup, stays so.
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // Past a limit on the size of files, a write then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  if (internal::IsLocalRank()) prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::thread(KeepWatch, signals).detach();
}

void LimitTime(const char* step, double seconds) {
  const std::lock_guard lock(orders.mutex);
  orders.step = step;
  orders.seconds = seconds;
  orders.deadline = internal::Now() + seconds;
}

void Conclude(int status) {
  const std::lock_guard lock(orders.mutex);
  orders.status = status;
}

SentryPost::SentryPost(const Context& context) {
  const std::lock_guard lock(orders.mutex);
  orders.context = &context;
  orders.rank = context.rank();
}

SentryPost::~SentryPost() {
  const std::lock_guard lock(orders.mutex);
  orders.context = nullptr;
}

}  // namespace copse::cli
