// scenarios NAME: a user's program that does something hard on the runtime.

#include <dlfcn.h>
#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <map>
#include <string>

#include "copse/base/internal/workers.h"
#include "copse/comm/channel.h"
#include "copse/comm/threads.h"
#include "copse/framework/batch.h"
#include "copse/framework/run.h"
#include "copse/kernels/knn.h"

namespace {

using copse::Context;

constexpr copse::ContextOptions kImpatient = {.threads = 1,
                                              .timeout_seconds = 1};
constexpr int kLongSeconds = 3;

copse::KdTree TreeOn(const Context& context) {
  return copse::BuildTree(
      context,
      Eigen::VectorXd::LinSpaced(500, 0, 499).array() + 500 * context.rank());
}

void PrintNearest(const copse::KdTree& tree) {
  const double sum =
      AllReduce(tree.context(), Knn(tree, tree, {1}).distances.sum());
  if (tree.context().rank() == 0) fmt::print("sum {}\n", sum);
}

void StartMpi(int level) {
  int given = 0;
  MPI_Init_thread(nullptr, nullptr, level, &given);
}

// Its one slow call is at the query with id 0.
struct OneSlowGrain {
  using Result = double;
  static constexpr int kDimensions = 1;

  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return copse::PruneIf(true);
  }
  void BaseCase(const auto& /*pair*/, auto& /*result*/) const {}
  void Finish(const auto& query, auto& /*result*/) const {
    if (query.Min(query.id()) == 0) hold_up();
  }

  std::function<void()> hold_up;
};

void RunHeldUp(const std::function<void(const Context&)>& hold_up) {
  const Context context(kImpatient);
  const copse::KdTree tree = TreeOn(context);
  Run(OneSlowGrain{[&] { hold_up(context); }}, tree, tree);
}

// Stops this process for a while, as a debugger would.
void Freeze() {
  const std::string command = fmt::format(
      "kill -STOP {0}; sleep {1}; kill -CONT {0}", getpid(), kLongSeconds);
  if (std::system(command.c_str()) != 0)
    throw std::runtime_error("it was not stopped");
}

void Deadlock(const copse::WhileWaiting& meanwhile) {
  const Context context(kImpatient);
  copse::Channel halo(context, "halo");
  copse::Channel other(context, "other");
  const int next = (context.rank() + 1) % context.size();
  other.Send(next, std::vector{1});
  halo.Receive<int>(next, meanwhile);
}

void LateFromItsOwnCode() {
  const Context context(kImpatient);
  if (context.rank() == 1) sleep(kLongSeconds);
  Barrier(context);
}

void LongWhileWaiting() {
  const Context context(kImpatient);
  bool has_slept = context.rank() > 0;
  if (context.rank() == 1) usleep(200'000);
  Barrier(context, [&] {
    if (!std::exchange(has_slept, true)) sleep(kLongSeconds);
  });
}

void LeaveAMessage() {
  const Context context;
  if (context.rank() == 0)
    copse::Channel(context, "stray").Send(1, std::vector{1});
}

void AbortOnOneRank() {
  const Context context;
  if (context.rank() == 1) context.Abort("the mesh is inside out", 7);
  Barrier(context);
}

void OutliveMpi() {
  StartMpi(MPI_THREAD_MULTIPLE);
  const Context all;
  const Context alone(MPI_COMM_SELF);
  const copse::KdTree tree = TreeOn(all);
  const copse::KdTree own = TreeOn(alone);
  PrintNearest(tree);
  PrintNearest(own);
  MPI_Finalize();
  try {
    PrintNearest(tree);
  } catch (const copse::Error& error) {
    fmt::print("{}\n", error.what());
  }
}

// Between Copse's calls, the program makes blocking calls of its own.
void UseMpiToo() {
  const Context context(kImpatient);
  for (int round = 0; round < 3; ++round) {
    if (context.rank() == round) usleep(100'000);
    const int sum = AllReduce(context, 1);
    int own_sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &own_sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (sum != own_sum) throw std::runtime_error("the sums differ");
  }
}

std::atomic<bool> is_in_own_mpi_call = false;
std::atomic<int> overlaps = 0;

// Stands for a call of MPI that outlasts the timeout.
void CallMpiAtLength() {
  is_in_own_mpi_call = true;
  usleep(1'500'000);
  is_in_own_mpi_call = false;
}

void CallMpiInsideCopse() {
  StartMpi(MPI_THREAD_SERIALIZED);
  {
    const Context context(kImpatient);
    bool has_called = context.rank() > 0;
    if (context.rank() == 1) usleep(200'000);
    Barrier(context, [&] {
      if (!std::exchange(has_called, true)) CallMpiAtLength();
    });
    const auto job = [](const Context& group) {
      if (group.rank() == 0) CallMpiAtLength();
      MPI_Barrier(MPI_COMM_WORLD);
      PrintNearest(TreeOn(group));
    };
    RunBatch(context, {{job}});
    // These end only if all three run at once.
    const auto meet = [](const Context&) { MPI_Barrier(MPI_COMM_WORLD); };
    RunBatch(context, {{meet}, {meet}, {meet}});
  }
  fmt::print("{} overlaps\n", overlaps.load());
  MPI_Finalize();
}

std::atomic<bool> is_exiting = false;

void ExitWithManyThreads() {
  const auto allowance = copse::internal::AllowThreads(32);
  const Context context({.threads = 32});
  copse::ForRanges(context, 320, 1, [](auto, auto) { usleep(1000); });
  is_exiting = true;
}

}  // namespace

// NOLINTBEGIN(readability-*): these stand in for the libraries' own.
extern "C" int MPI_Improbe(int source, int tag, MPI_Comm communicator,
                           int* found, MPI_Message* message,
                           MPI_Status* status) {
  if (is_in_own_mpi_call) ++overlaps;
  return PMPI_Improbe(source, tag, communicator, found, message, status);
}

extern "C" int pthread_detach(pthread_t thread) noexcept {
  if (is_exiting) std::fputs("a thread was detached at exit\n", stderr);
  return reinterpret_cast<int (*)(pthread_t)>(
      dlsym(RTLD_NEXT, "pthread_detach"))(thread);
}
// NOLINTEND(readability-*)

int main(int argc, char** argv) try {
  const std::map<std::string, std::function<void()>> scenarios = {
      {"deadlock", [] { Deadlock([] {}); }},
      {"deadlock-with-chores", [] { Deadlock([] { usleep(20'000); }); }},
      {"slow-grain",
       [] {
         RunHeldUp([](const Context& /*context*/) { sleep(kLongSeconds); });
       }},
      {"frozen",
       [] { RunHeldUp([](const Context& /*context*/) { Freeze(); }); }},
      {"frozen-in-pause",
       [] {
         RunHeldUp([](const Context& context) {
           const copse::TimeoutPause pause(context);
           Freeze();
         });
       }},
      {"late", LateFromItsOwnCode},
      {"long-while-waiting", LongWhileWaiting},
      {"stray", LeaveAMessage},
      {"abort", AbortOnOneRank},
      {"outlive", OutliveMpi},
      {"own-mpi", UseMpiToo},
      {"mpi-inside-copse", CallMpiInsideCopse},
      {"many-threads", ExitWithManyThreads},
      {"single-thread",
       [] {
         StartMpi(MPI_THREAD_SINGLE);
         const Context context;
       }},
  };
  scenarios.at(argc == 2 ? argv[1] : "")();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 3;
}
