// fat_tree knn|pairs POINTS: one weak-scaling run, for SimGrid's SMPI.
//
// SMPI runs all ranks on one thread, in turns, and charges each for the time
// that it computes. It lacks MPI_Comm_idup and MPI_Improbe, so this has a
// transport of its own. All that lies above the transport is Copse's own code.

#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <list>
#include <string>

#include "copse/base/internal/clock.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/transport.h"
#include "copse/io/generate.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/pairs.h"

extern "C" int smpi_usleep(useconds_t microseconds);

namespace {

using copse::internal::Message;
using copse::internal::Receipt;

double HostSeconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) +
         1e-9 * static_cast<double>(now.tv_nsec);
}

// The simulated time less the host's. It holds until this rank next calls MPI.
double clock_offset = 0;

// Each look for messages costs the simulator a turn. So a busy rank looks less
// often than it would, and a waiting one pauses for an eighth of its wait so
// far.
constexpr double kBusyPollSeconds = 100e-6;
double next_poll_at = 0;
double last_traffic_at = 0;

void ResetClock() {
  const double simulated = MPI_Wtime();
  clock_offset = simulated - HostSeconds();
}

class SimulatedTransport final : public copse::internal::Transport {
 public:
  SimulatedTransport() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    ResetClock();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int max_tag() const override { return 32767; }
  bool Connected() override { return true; }
  bool is_shareable() const override { return true; }
  bool allows_service_thread() const override { return false; }
  void BeforeLayerEnds(std::function<void()> /*task*/) override {}
  void Abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }
  std::size_t unfinished_sends(Receipt /*receipt*/) const override { return 0; }

  // With the threshold that bench/fat_tree.py sets, SMPI copies the message and
  // sends it in the background.
  void Send(int destination, int tag, copse::internal::Bytes bytes,
            Receipt /*receipt*/) override {
    MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE,
             destination, tag, MPI_COMM_WORLD);
    ResetClock();
    last_traffic_at = copse::internal::Now();
  }

  void Poll(std::vector<Message>& arrived) override {
    if (copse::internal::Now() < next_poll_at) return;
    while (receives_.size() < kMostReceives && StartReceive()) {
    }
    std::erase_if(receives_, [&](Receive& receive) {
      int done = 0;
      MPI_Test(&receive.request, &done, MPI_STATUS_IGNORE);
      if (done != 0) arrived.push_back(std::move(receive.message));
      return done != 0;
    });
    ResetClock();
    const double now = copse::internal::Now();
    if (!arrived.empty()) last_traffic_at = now;
    next_poll_at = arrived.empty() ? now + kBusyPollSeconds : 0;
  }

 private:
  static constexpr std::size_t kMostReceives = 8;

  struct Receive {
    Message message;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  bool StartReceive() {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return false;
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    auto& [message, request] = receives_.emplace_back(Receive{
        {status.MPI_SOURCE, status.MPI_TAG, copse::internal::Bytes(count)}});
    MPI_Irecv(message.bytes.data(), count, MPI_BYTE, message.source,
              message.tag, MPI_COMM_WORLD, &request);
    return true;
  }

  int rank_ = 0;
  int size_ = 0;
  std::list<Receive> receives_;
};

void TimeKernel(const std::string& kernel, std::int64_t points_per_rank) {
  const copse::Context context(std::make_unique<SimulatedTransport>(),
                               {.threads = 1, .timeout_seconds = 0});
  const copse::Matrix<double> points =
      copse::Generate(context, {.kind = copse::Sample::Kind::kClustered,
                                .points = points_per_rank * context.size(),
                                .volume = 1.0 * context.size()});
  copse::Statistics statistics;
  copse::Barrier(context);
  const double start = copse::internal::Now();
  const copse::KdTree tree = copse::BuildTree(context, points);
  const double built = copse::internal::Now();
  if (kernel == "knn") {
    copse::Knn(tree, tree, {10}, {.statistics = &statistics});
  } else {
    copse::CountPairs(tree, tree, {{0.01, 0.02, 0.03, 0.04, 0.05}},
                      {.statistics = &statistics});
  }
  const double end = copse::internal::Now();
  const auto slowest = copse::AllReduce(
      context, std::vector{built - start, end - start}, std::ranges::max);
  const double busy =
      copse::AllReduce(context, statistics.busy_seconds) / context.size();
  if (context.rank() == 0)
    fmt::print("{} {} {}\n", slowest[0], slowest[1], busy);
}

}  // namespace

// Copse's clock, and its pauses while it waits, are the simulation's.
std::chrono::steady_clock::time_point
std::chrono::steady_clock::now() noexcept {
  return time_point(
      duration(std::llround(1e9 * (HostSeconds() + clock_offset))));
}

extern "C" int sched_yield() noexcept {
  const double waited = copse::internal::Now() - last_traffic_at;
  smpi_usleep(std::lround(1e6 * std::clamp(waited / 8, 2e-6, 500e-6)));
  ResetClock();
  next_poll_at = 0;
  return 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int nanosleep(const timespec* /*time*/, timespec* /*rest*/) {
  return sched_yield();
}

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  TimeKernel(argv[1], std::stoll(argv[2]));
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
