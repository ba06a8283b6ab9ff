// collectives exchange|sum copse|mpi: the median seconds of a collective of
// Copse's, or of the non-blocking one of MPI's that could take its place.

#include "copse/comm/collectives.h"

#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <string>

#include "copse/base/internal/clock.h"
#include "copse/comm/internal/runtime.h"

namespace {

using copse::internal::Bytes;

constexpr int kBytesForEachRank = 16 << 20;

Bytes Written(std::size_t count) {
  Bytes bytes;
  std::memset(copse::internal::Extend(bytes, count), 1, count);
  return bytes;
}

// Both get buffers that they have to allocate, as for points that arrive.
double TimeExchange(const copse::Context& context, bool by_mpi) {
  std::map<int, Bytes> outgoing;
  std::vector<int> counts(context.size(), kBytesForEachRank);
  counts[context.rank()] = 0;
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  const Bytes all = Written(by_mpi ? starts.back() + counts.back() : 1);
  for (int rank = 0; rank < context.size() && !by_mpi; ++rank) {
    if (counts[rank] > 0) outgoing[rank] = Written(counts[rank]);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = copse::internal::Now();
  if (!by_mpi) {
    const auto received = copse::internal::ExchangeBytes(
        context.mailbox(), std::move(outgoing), "a timing");
    return copse::internal::Now() - start;
  }
  Bytes received(all.size());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ialltoallv(all.data(), counts.data(), starts.data(), MPI_BYTE,
                 received.data(), counts.data(), starts.data(), MPI_BYTE,
                 MPI_COMM_WORLD, &request);
  for (int done = 0; done == 0;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return copse::internal::Now() - start;
}

double TimeSum(const copse::Context& context, bool by_mpi) {
  constexpr int kTimes = 100;
  const copse::internal::Runtime::Call call(context.runtime());
  const double start = copse::internal::Now();
  for (int turn = 0; turn < kTimes; ++turn) {
    if (!by_mpi) {
      copse::AllReduce(context, turn);
      continue;
    }
    int sum = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(&turn, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  return (copse::internal::Now() - start) / kTimes;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3)
    throw copse::InputError("usage: collectives exchange|sum copse|mpi");
  const copse::Context context({.threads = 1});
  const auto time = std::string(argv[1]) == "sum" ? TimeSum : TimeExchange;
  std::vector<double> seconds(31);
  for (double& taken : seconds)
    taken = time(context, std::string(argv[2]) == "mpi");
  std::ranges::sort(seconds);
  if (context.rank() == 0) std::printf("%g\n", seconds[seconds.size() / 2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
