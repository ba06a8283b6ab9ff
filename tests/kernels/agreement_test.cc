// Each kernel refuses parameters that differ between ranks, on all of them.

#include "copse/kernels/correlation.h"
#include "copse/kernels/dbscan.h"
#include "copse/kernels/emst.h"
#include "copse/kernels/fof.h"
#include "copse/kernels/hdbscan.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/leapfrog.h"
#include "copse/kernels/normals.h"
#include "copse/kernels/outliers.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

TEST(Agreement, EachKernelNamesItselfAndTheParameter) {
  if (World().size() == 1) GTEST_SKIP();
  const bool is_last = World().rank() + 1 == World().size();
  // The last rank's number is one that it would refuse by itself.
  const int n = is_last ? -2 : 2;
  const double x = n;
  const Matrix<double> points = ShareOf(World(), Line({0, 1, 3, 4, 8}));
  const KdTree tree = BuildTree(World(), points, {Space::Periodic({10})});
  const KdTree twin = BuildTree(World(), points, {Space::Periodic({10})});
  KdTree weighted = tree;
  weighted.SetColumn(kWeight, points.col(0));
  std::vector<double> many = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13};
  many[7] += x / 10;

  const auto expect = [](const char* call, const char* parameter,
                         const std::function<void()>& step) {
    EXPECT_THAT(step,
                testing::ThrowsMessage<InputError>(testing::AllOf(
                    testing::HasSubstr(call), testing::HasSubstr(parameter))));
  };
  expect("Knn", "k = -2", [&] { Knn(tree, tree, {n}); });
  expect("Knn", "max_distance = -2", [&] { Knn(tree, tree, {1, x}); });
  expect("Knn", "two sets", [&] { Knn(is_last ? twin : tree, tree, {1}); });
  expect("RangeCounts", "radius = -2", [&] { RangeCounts(tree, tree, {x}); });
  expect("RangeLists", "radius = -2", [&] { RangeLists(tree, tree, {x}); });
  expect("CountPairs", "edges = 0 -2", [&] {
    CountPairs(tree, tree, {{0, x}});
  });
  expect("CountPairs", "edges = 14", [&] { CountPairs(tree, tree, {many}); });
  expect("Correlate", "edges = 0 -2", [&] { Correlate(tree, twin, {{0, x}}); });
  expect("CorrelateInBox", "edges = 0 -2", [&] {
    CorrelateInBox(tree, tree, {{0, x}}, {});
  });
  expect("Kde", "bandwidth = -2", [&] { Kde(tree, tree, {x}); });
  expect("Gravity", "softening = -2", [&] { Gravity(World(), points, {x}); });
  expect("Leapfrog", "steps = -2", [&] {
    Leapfrog(World(), points, points, {n, 1});
  });
  expect("Fof", "link_length = -2", [&] { Fof(tree, {x}); });
  expect("Fof", "with weights", [&] { Fof(is_last ? weighted : tree, {1}); });
  expect("Dbscan", "min_samples = -2", [&] { Dbscan(tree, {1, n}); });
  expect("Emst", "min_samples = -2", [&] { Emst(tree, {n}); });
  expect("Hdbscan", "min_cluster_size = -2", [&] { Hdbscan(tree, {n}); });
  expect("Normals", "k = -2", [&] { Normals(tree, {n}); });
  expect("Outliers", "k = -2", [&] { Outliers(tree, {n}); });
  EXPECT_THAT(WholeFlat(World(), RangeCounts(tree, tree, {1})),
              testing::ElementsAre(1, 1, 1, 1, 0));
}

}  // namespace
}  // namespace copse::test
