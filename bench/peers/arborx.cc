// arborx POINTS EPS MIN_SAMPLES plain|boxes
//
// Runs ArborX's DBSCAN in single precision, and writes labels.raw.

#include <ArborX_DBSCAN.hpp>

#include "driver.h"

namespace {

using Threads = Kokkos::DefaultHostExecutionSpace;

template <int kDimensions>
void Run(const driver::Points& points, const std::vector<std::string>& words) {
  const Kokkos::View<ArborX::Point<kDimensions>*, Kokkos::HostSpace> cloud(
      "points", points.count);
  // Far from the origin, single precision would merge distinct points.
  for (std::size_t i = 0; i < points.values.size(); ++i)
    cloud(i / kDimensions)[i % kDimensions] =
        points.values[i] - points.values[i % kDimensions];

  const driver::Stopwatch stopwatch;
  using ArborX::DBSCAN::Implementation;
  Kokkos::View<int*, Kokkos::HostSpace> labels("labels", 0);
  ArborX::dbscan(Threads(), cloud, std::stod(words.at(1)),
                 std::stoi(words.at(2)), labels,
                 ArborX::DBSCAN::Parameters().setImplementation(
                     words.at(3) == "boxes" ? Implementation::FDBSCAN_DenseBox
                                            : Implementation::FDBSCAN));
  stopwatch.Print();
  driver::Write("labels", labels.data(), labels.size());
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const driver::Points points = driver::ReadPoints(words.at(0), 2);
  (points.dimensions == 2 ? Run<2> : Run<3>)(points, words);
}
