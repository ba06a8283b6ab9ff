// pico_tree POINTS K LEAF_SIZE
//
// Finds all k nearest with pico_tree, and writes distances.raw. The dimension
// is fixed, and the queries are shared among OpenMP's threads in tree order.

#include <cmath>
#include <memory>
#include <pico_tree/kd_tree.hpp>
#include <pico_tree/map_traits.hpp>

#include "driver.h"

namespace {

template <std::size_t kDimensions>
void Search(const driver::Points& points, std::size_t k, int leaf_size) {
  const pico_tree::space_map<pico_tree::point_map<const double, kDimensions>>
      cloud(points.values.data(), points.count);

  const driver::Stopwatch stopwatch;
  const pico_tree::kd_tree tree(cloud, pico_tree::max_leaf_size_t(leaf_size));
  const auto leaves = tree.leaf_ranges();
  const std::size_t size = points.count * k;
  const auto distances = std::make_unique_for_overwrite<double[]>(size);
  const auto indices = std::make_unique_for_overwrite<int[]>(size);
#pragma omp parallel
  {
    std::vector<pico_tree::neighbor<int, double>> found(k + 1);
#pragma omp for schedule(dynamic, 128)
    for (const auto& leaf : leaves) {
      for (const int row : leaf) {
        tree.search_knn(cloud[row], found.begin(), found.end());
        // The nearest is the point itself, or a duplicate.
        for (std::size_t i = 0; i < k; ++i) {
          indices[row * k + i] = found[i + 1].index;
          distances[row * k + i] = std::sqrt(found[i + 1].distance);
        }
      }
    }
  }
  stopwatch.Print();
  driver::Write("distances", distances.get(), size);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const driver::Points points = driver::ReadPoints(words.at(0), 2);
  const auto search = points.dimensions == 2 ? Search<2> : Search<3>;
  search(points, std::stoi(words.at(1)), std::stoi(words.at(2)));
}
