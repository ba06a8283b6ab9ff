// Matrix products only choose which pairs to look at, so every answer must be
// the same bytes as the tree's.

#include <cmath>

#include "copse/formulas/over.h"
#include "copse/framework/checker/awkward_points.h"
#include "copse/framework/products/panels.h"
#include "copse/kernels/dbscan.h"
#include "copse/kernels/emst.h"
#include "copse/kernels/fof.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/pairs.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

Matrix<double> EvenPoints(int seed, int count, int dimensions) {
  Matrix<double> points(count, dimensions);
  for (int i = 0; i < points.size(); ++i)
    points.data()[i] = Draw(seed, i, 0, 99'999'999) * 1e-8;
  return points;
}

// Each kind is hard for single precision in another way.
Matrix<double> HardForFloats(int seed, int count, int dimensions) {
  Matrix<double> points =
      seed % 2 == 0 ? EvenPoints(seed, count, dimensions)
                    : internal::AwkwardPoints(seed, count, dimensions);
  switch (seed / 2 % 7) {
    case 0:
      return points.array() + 3e9;
    case 1:
      points.topRows(count / 2).array() += 1e5;
      return points;
    case 2:
      points.row(0) *= 1e140;
      return points;
    case 3:
      return points * 1e-140;
    case 4:
      points.topRows(count / 2) =
          points.bottomRows(1).replicate(count / 2, 1).eval();
      return points;
    case 5:
      return (points * 2).array().floor() + 1;
    default:
      return points;
  }
}

std::vector<std::vector<double>> AnswersOf(const KdTree& queries,
                                           const KdTree& points, int k,
                                           const RunOptions& run) {
  std::vector<std::vector<double>> all;
  const auto add = [&](const auto&... arrays) {
    (all.push_back(WholeFlat(World(), arrays.template cast<double>().eval())),
     ...);
  };
  const Neighbors nearest = Knn(queries, points, {k}, run);
  add(nearest.distances, nearest.indices);
  const double radius = all[0].back();
  const auto lists = RangeLists(queries, points, {radius}, run);
  add(lists.indices, lists.values,
      Knn(queries, points, {k, radius}, run).indices);
  add(Over(queries, points, {.self_pairs = true, .run = run})
          .Where([](const auto& pair) {
            return pair.reference.id() >= pair.query.id();
          })
          .Smallest(3, [](const auto& pair) { return pair.distance; })
          .indices);
  add(RangeCounts(queries, points, {radius}, run),
      Over(queries, points, {.self_pairs = true, .run = run})
          .Where([&](const auto& pair) { return pair.distance <= radius; })
          .Sum([](const auto& pair) {
            return pair.reference.id() + CountIf(pair.offset(1) > 0);
          }));
  add(CountPairs(queries, points, {{0, radius + 1e-300}}, run).counts);
  if (queries != points) return all;
  const SpanningTree tree = Emst(points, {k % 4 + 1}, run);
  add(tree.edges, tree.lengths, Fof(points, {radius}, run).labels,
      Dbscan(points, {radius, k}, run).labels);
  return all;
}

TEST(ManyDimensions, ProductsChangeNoAnswer) {
  for (int seed = 0; seed < 28; ++seed) {
    SCOPED_TRACE(seed);
    Setting setting(seed);
    const int dimensions = Draw(seed, 0, 4, seed % 4 == 0 ? 140 : 20);
    const int count = seed % 9 == 1 ? 900 : Draw(seed, 1, 30, 200);
    const Matrix<double> points = HardForFloats(seed, count, dimensions);
    const Space space =
        Space().WithMetric(seed % 14 == 10 ? "cosine" : "euclidean");
    const auto answers = [&](internal::ProductUse use) {
      setting.layout.products = use;
      const KdTree tree = setting.Build(points, space);
      return AnswersOf(
          seed % 3 == 2
              ? setting.Build(HardForFloats(seed, 70, dimensions), space)
              : tree,
          tree, Draw(seed, 2, 1, 25), setting.run);
    };
    EXPECT_EQ(answers(internal::ProductUse::kAlways),
              answers(internal::ProductUse::kNever));
  }
}

TEST(ManyDimensions, ProductsAreChosenWhereBoxesDoNotPrune) {
  const Matrix<double> points = EvenPoints(1, 1500, 48).array() + 1e7;
  const KdTree tree = BuildTree(World(), ShareOf(World(), points));
  Statistics figures;
  const Neighbors nearest = Knn(tree, tree, {1}, {.statistics = &figures});
  EXPECT_LT(AllReduce(World(), figures.computed_pairs), 0.1 * 1500 * 1500);
  figures = {};
  Dbscan(tree, {2, 3}, {.statistics = &figures});
  EXPECT_LT(AllReduce(World(), figures.computed_pairs), 0.1 * 1500 * 1500);
  Matrix<double> distances = AllDistances(points.topRows(50), points);
  distances.diagonal().fill(INFINITY);
  EXPECT_EQ(Whole(World(), nearest.distances).topRows(50),
            distances.rowwise().minCoeff());
}

TEST(ManyDimensions, NoBoundIsAboveItsDistance) {
  using internal::kPanelPoints;
  for (int seed = 0; seed < 28; ++seed) {
    SCOPED_TRACE(seed);
    const int dimensions = seed % 3 == 0 ? 4096 : Draw(seed, 0, 1, 100);
    const Matrix<double> rows = HardForFloats(seed, kPanelPoints, dimensions);
    const Eigen::MatrixXd points = rows;
    const internal::Subtree tree{.coordinates = points.data(),
                                 .axis_stride = kPanelPoints};
    const internal::ProductFrame frame(tree, dimensions, 0, kPanelPoints);
    internal::Panels panel(dimensions, 1);
    panel.Pack(0, frame, tree, 0, kPanelPoints);
    const std::array<float, kPanelPoints> limits{};
    internal::PanelBounds found;
    found.Compute(dimensions, panel[0], kPanelPoints, limits.data(), panel[0],
                  nullptr);
    for (int i = 0; i < kPanelPoints; ++i) {
      for (int j = 0; j < kPanelPoints; ++j) {
        ASSERT_LT(found.bounds[i][j],
                  frame.LimitOf((rows.row(i) - rows.row(j)).squaredNorm()));
      }
    }
  }
}

}  // namespace
}  // namespace copse::test
