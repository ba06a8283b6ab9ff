// arborx POINTS dbscan EPS MIN_SAMPLES plain|boxes OUTPUT
// arborx POINTS emst MIN_SAMPLES OUTPUT
//
// Runs ArborX in single precision on 3-D points, and prints its seconds. POINTS
// and the results, labels.raw or lengths.raw, are bare arrays of doubles.

#include <ArborX_DBSCAN.hpp>
#include <ArborX_MinimumSpanningTree.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

using Threads = Kokkos::DefaultHostExecutionSpace;
using Cloud = Kokkos::View<ArborX::Point<3>*, Kokkos::HostSpace>;

Cloud ReadCloud(const std::filesystem::path& path) {
  std::vector<double> values(std::filesystem::file_size(path) / sizeof(double));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()),
            values.size() * sizeof(double));
  const Cloud cloud("points", values.size() / 3);
  for (std::size_t i = 0; i < values.size(); ++i)
    cloud(i / 3)[i % 3] = values[i];
  return cloud;
}

void WriteDoubles(const std::string& path, const std::vector<double>& values) {
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(values.data()),
             values.size() * sizeof(double));
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const Cloud cloud = ReadCloud(words.at(0));
  const Kokkos::Timer timer;
  if (words.at(1) == "dbscan") {
    using ArborX::DBSCAN::Implementation;
    Kokkos::View<int*, Kokkos::HostSpace> labels("labels", 0);
    ArborX::dbscan(Threads(), cloud, std::stod(words.at(2)),
                   std::stoi(words.at(3)), labels,
                   ArborX::DBSCAN::Parameters().setImplementation(
                       words.at(4) == "boxes" ? Implementation::FDBSCAN_DenseBox
                                              : Implementation::FDBSCAN));
    std::cout << timer.seconds() << '\n';
    WriteDoubles(words.back() + "/labels.raw",
                 {labels.data(), labels.data() + labels.size()});
    return 0;
  }
  const ArborX::Experimental::MinimumSpanningTree<Kokkos::HostSpace> tree(
      Threads(), cloud, std::stoi(words.at(2)));
  std::cout << timer.seconds() << '\n';
  std::vector<double> lengths;
  for (std::size_t i = 0; i < tree.edges.size(); ++i)
    lengths.push_back(tree.edges(i).weight);
  WriteDoubles(words.back() + "/lengths.raw", lengths);
}
