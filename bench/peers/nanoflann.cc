// nanoflann INPUT K LEAF_SIZE OUTPUT: all k nearest on two threads.
// Prints the seconds of build and search, and writes distances.npy.
//
// It gets every help that Copse has: a fixed dimension, huge pages, and
// queries in tree order. K = 0 builds the tree alone.

#include <fmt/format.h>

#include <nanoflann.hpp>
#include <vector>

#include "copse/base/internal/clock.h"
#include "copse/base/internal/workers.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/internal/npy_writer.h"
#include "copse/io/read_points.h"

namespace {

using copse::Matrix;
using copse::internal::Buffer;

constexpr std::int64_t kQueriesPerTask = 1024;

template <int kDimensions>
struct Cloud {
  // NOLINTBEGIN(readability-identifier-naming): nanoflann names these.
  std::size_t kdtree_get_point_count() const { return rows; }
  double kdtree_get_pt(std::size_t row, std::size_t axis) const {
    return point(row)[axis];
  }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
  // NOLINTEND(readability-identifier-naming)

  const double* point(std::size_t row) const {
    return data + row * (kDimensions > 0 ? kDimensions : dimensions);
  }

  const double* data;
  std::size_t rows;
  int dimensions;
};

template <int kDimensions>
Matrix<double> Search(const copse::Context& context,
                      const Matrix<double>& points, int k, int leaf_size) {
  using Points = Cloud<kDimensions>;
  using Metric =
      std::conditional_t<(kDimensions > 0 && kDimensions < 4),
                         nanoflann::L2_Simple_Adaptor<double, Points>,
                         nanoflann::L2_Adaptor<double, Points>>;
  const Points cloud{points.data(), static_cast<std::size_t>(points.rows()),
                     static_cast<int>(points.cols())};
  const nanoflann::KDTreeSingleIndexAdaptor<Metric, Points, kDimensions> tree(
      cloud.dimensions, cloud, {static_cast<std::size_t>(leaf_size)});
  Matrix<double> distances(points.rows(), k);
  if (k == 0) return distances;
  copse::internal::AdviseHugePages(distances.data(),
                                   distances.size() * sizeof(double));
  Buffer<std::int64_t> indices(distances.size());

  context.workers().ForRanges(
      points.rows(), kQueriesPerTask, [&](auto begin, auto end) {
        std::vector<std::uint32_t> found(k + 1);
        std::vector<double> squares(k + 1);
        for (std::int64_t place = begin; place < end; ++place) {
          const std::int64_t row = tree.vAcc[place];
          tree.knnSearch(cloud.point(row), k + 1, found.data(), squares.data());
          // The nearest is the point itself, or a duplicate.
          for (int i = 0; i < k; ++i) {
            indices[row * k + i] = found[i + 1];
            distances(row, i) = std::sqrt(squares[i + 1]);
          }
        }
      });
  return distances;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5)
    throw copse::InputError("usage: nanoflann INPUT K LEAF_SIZE OUTPUT");
  const copse::Context context({.threads = 2});
  const Matrix<double> points = copse::ReadPoints(context, {{argv[1]}}).points;
  const auto search = points.cols() == 2    ? Search<2>
                      : points.cols() == 3  ? Search<3>
                      : points.cols() == 9  ? Search<9>
                      : points.cols() == 16 ? Search<16>
                                            : Search<-1>;
  const double start = copse::internal::Now();
  Matrix<double> distances =
      search(context, points, std::stoi(argv[2]), std::stoi(argv[3]));
  fmt::print("{}\n", copse::internal::Now() - start);
  WriteNpy(context, copse::internal::Array("distances", std::move(distances)),
           std::filesystem::path(argv[4]) / "distances.npy");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
