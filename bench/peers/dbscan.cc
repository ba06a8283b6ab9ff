// dbscan POINTS EPS MIN_SAMPLES
//
// Runs the DBSCAN of Wang, Gu and Shun, and writes labels.raw. It has threads
// of its own, PARLAY_NUM_THREADS of them. Do not link it with OpenMP, which
// would bind them all to one core.

#include <dbscan/algo.h>

#include <memory>

#include "driver.h"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  driver::Points points = driver::ReadPoints(words.at(0), 2);
  const auto cluster = points.dimensions == 2 ? DBSCAN<2> : DBSCAN<3>;
  parlay::internal::start_scheduler();

  const driver::Stopwatch stopwatch;
  const auto core = std::make_unique_for_overwrite<bool[]>(points.count);
  const auto scratch = std::make_unique_for_overwrite<int[]>(points.count);
  const auto labels = std::make_unique_for_overwrite<int[]>(points.count);
  cluster(points.count, points.values.data(), std::stod(words.at(1)),
          std::stoi(words.at(2)), core.get(), scratch.get(), labels.get());
  stopwatch.Print();
  parlay::internal::stop_scheduler();
  driver::Write("labels", labels.get(), points.count);
}
