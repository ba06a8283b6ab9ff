// How far apart the ranks of one host leave Harmonize, or MPI_Barrier: the
// median, in seconds, of the last rank's time less the first's.
//
//   leaving_times harmonize|barrier

#include <mpi.h>

#include <algorithm>
#include <iostream>
#include <string_view>

#include "copse/base/internal/clock.h"
#include "copse/base/internal/hash.h"
#include "copse/comm/collectives.h"
#include "copse/comm/harmonize.h"

int main(int argc, char** argv) {
  using copse::internal::Now;
  const bool harmonizes = argc > 1 && std::string_view(argv[1]) == "harmonize";
  const copse::Context context({.threads = 1});
  std::vector<double> left(1000);
  for (std::size_t i = 0; i < left.size(); ++i) {
    // Ranks arrive at different times, as after real work.
    const double until =
        Now() + 1e-4 * copse::internal::UnitInterval(
                           copse::internal::SplitMix(context.rank(), i));
    while (Now() < until) {
    }
    if (harmonizes) {
      std::ignore = copse::Harmonize(context);
    } else {
      MPI_Barrier(MPI_COMM_WORLD);
    }
    left[i] = Now();
  }
  std::vector<double> spreads = AllReduce(
      context, left, [](double a, double b) { return std::max(a, b); });
  left = AllReduce(context, left,
                   [](double a, double b) { return std::min(a, b); });
  for (std::size_t i = 0; i < left.size(); ++i) spreads[i] -= left[i];
  std::ranges::sort(spreads);
  if (context.rank() == 0) std::cout << spreads[spreads.size() / 2] << '\n';
}
