#include <algorithm>
#include <cmath>

#include "copse/formulas/over.h"
#include "copse/framework/checker/awkward_points.h"
#include "copse/kernels/correlation.h"
#include "copse/kernels/fof.h"
#include "copse/kernels/gravity.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"
#include "copse/trees/standardize.h"

namespace copse::test {
namespace {

constexpr std::array kAllMetrics = {"manhattan",     "chebyshev",
                                    "minkowski:3",   "minkowski:1.5",
                                    "minkowski:200", "cosine"};

KdTree WithMetricNamed(const Matrix<double>& points, const char* name) {
  return BuildTree(World(), ShareOf(World(), points),
                   {Space().WithMetric(name)});
}

// The distances of all pairs are checked against the oracle, to rounding. Each
// kernel must then agree with them exactly, whatever it prunes.
TEST(Metrics, EveryKernelAgreesWithAllPairs) {
  constexpr int kCount = 120;
  for (int seed = 0; seed < 36; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const int dimensions = Draw(seed, 0, 1, seed % 5 == 0 ? 12 : 4);
    const bool is_cosine = seed % 6 == 5;
    const Space space = (is_cosine ? Space() : DrawSpace(seed, dimensions))
                            .WithMetric(kAllMetrics[seed % 6]);
    const Matrix<double> points =
        internal::AwkwardPoints(seed, kCount, dimensions).array() -
        (is_cosine ? 0.31 : 0);
    KdTree tree = setting.Build(points, space);
    const auto all = WholeFlat(
        World(),
        Over(tree, tree, {.self_pairs = true, .prune = false}).List().values);
    const auto distances = Matrix<double>::Map(all.data(), kCount, kCount);
    ASSERT_LE(
        (distances - AllDistances(points, points, space)).cwiseAbs().maxCoeff(),
        is_cosine || std::isfinite(space.power()) ? 4e-15 : 0);

    const Neighbors nearest = Knn(tree, tree, {4}, setting.run);
    const auto ids = Whole(World(), nearest.indices);
    const auto found = Whole(World(), nearest.distances);
    for (int i = 0; i < kCount; ++i) {
      std::vector<std::pair<double, std::int64_t>> row;
      for (int j = 0; j < kCount; ++j) {
        if (j != i) row.emplace_back(distances(i, j), j);
      }
      std::ranges::sort(row);
      ASSERT_EQ(std::pair(found(i, 3), ids(i, 3)), row[3]);
    }

    const double radius = found(seed, 3);
    const Eigen::VectorX<std::int64_t> counts =
        (distances.array() <= radius).rowwise().count() - 1;
    EXPECT_EQ(
        WholeFlat(World(), RangeCounts(tree, tree, {radius}, setting.run)),
        Flat(counts));
    EXPECT_EQ(WholeFlat(World(), Fof(tree, {radius}, setting.run).labels),
              Renumbered(LowestLinked(kCount, [&](auto i, auto j) {
                return distances(i, j) <= radius;
              })));
    const PairParameters bins{{0, std::nextafter(radius, 99), 99}};
    const std::vector<std::int64_t> pairs = {
        counts.sum() / 2, (kCount * (kCount - 1) - counts.sum()) / 2};
    EXPECT_EQ(Flat(CountPairs(tree, tree, bins, setting.run).counts), pairs);
    tree.SetColumn(kWeight, Eigen::VectorXd::Ones(tree.rows()));
    EXPECT_EQ(Flat(CountPairs(tree, tree, bins, setting.run).counts), pairs);

    const Eigen::ArrayXd sums = Whole(
        World(),
        Over(tree, tree, {.self_pairs = true})
            .Sum([](const auto& pair) { return Exp(-pair.distance.squared()); },
                 {.tolerance = 0.01}));
    EXPECT_LE((sums / (-distances.array().square()).exp().rowwise().sum() - 1)
                  .abs()
                  .maxCoeff(),
              0.01);
  }
}

TEST(Metrics, MinkowskiIsExactAlongAnAxisAtAnyScale) {
  for (const double unit : {1e-200, 1.0, 1e140}) {
    const KdTree tree = WithMetricNamed(
        Matrix<double>{{0, 0}, {0, 3 * unit}, {7 * unit, 0}}, "minkowski:50");
    EXPECT_THAT(WholeFlat(World(), Knn(tree, tree, {1}).distances),
                testing::ElementsAre(3 * unit, 3 * unit, 7 * unit));
  }
}

TEST(Metrics, DuplicatesArePrunedByTheirIds) {
  for (const char* name : kAllMetrics) {
    const KdTree ones = WithMetricNamed(Matrix<double>::Ones(4000, 2), name);
    const KdTree others =
        WithMetricNamed(Eigen::RowVector2d(0.3, 2.1).replicate(4000, 1), name);
    Statistics figures;
    EXPECT_TRUE(
        Knn(ones, others, {1}, {.statistics = &figures}).indices.isZero());
    EXPECT_LT(AllReduce(World(), figures.computed_pairs), 4000 * 1000) << name;
  }
}

TEST(Metrics, XiOfUniformPointsIsNearZero) {
  Matrix<double> points(3000, 3);
  for (int i = 0; i < points.size(); ++i)
    points.data()[i] = Draw(5, i, 0, 999'999) * 1e-6;
  for (const char* name : {"manhattan", "chebyshev", "minkowski:3"}) {
    const KdTree tree = BuildTree(World(), ShareOf(World(), points),
                                  {Space::Periodic({1}).WithMetric(name)});
    const PairParameters bins{{0.15, 0.25}};
    EXPECT_NEAR(
        CorrelateInBox(tree, tree, bins, CountPairs(tree, tree, bins))[0], 0,
        0.02);
  }
}

TEST(Metrics, WhatHasNoMeaningIsRefused) {
  const Matrix<double> points{{1, 2}, {3, 1}, {0, 0}, {0, 0}};
  EXPECT_THAT([&] { WithMetricNamed(points, "cosine"); },
              Refuses("row 2 is a zero vector"));
  for (const char* name : {"minkowski", "minkowski:0.5", "minkowski:3x", ""})
    EXPECT_THAT([&] { Space().WithMetric(name); },
                Refuses("the metric must be"));
  for (const Space& space : {Space::Sphere(), Space::Periodic({9})}) {
    EXPECT_THROW(
        BuildTree(World(), points.topRows(2), {space.WithMetric("cosine")}),
        InputError);
  }
  const KdTree tree = WithMetricNamed(points, "L1");
  EXPECT_EQ(tree.space().metric(), "manhattan");
  EXPECT_THAT([&] { Kde(tree, tree, {1}); }, Refuses("Euclidean"));
  EXPECT_THAT([&] { Gravity(tree, {}); }, Refuses("Euclidean"));
  EXPECT_THAT([&] { Knn(tree, WithMetricNamed(points, "chebyshev"), {1}); },
              Refuses("different spaces"));
}

TEST(Standardized, IsTheSameBitsHoweverThePointsAreDivided) {
  Matrix<double> points = internal::AwkwardPoints(3, 20'000, 3);
  points.col(0) = points.col(0).array() * 1e-3 + 1e6;
  points.col(1) *= 1e100;
  points.col(2).fill(-7);
  const Space space = StandardizedSpace(World(2), ShareOf(World(), points));
  const Matrix<double> reversed = points.colwise().reverse();
  const Space other = StandardizedSpace(
      World(), reversed.topRows(World().rank() == 0 ? 20'000 : 0));
  EXPECT_EQ(space.means(), other.means());
  EXPECT_EQ(space.deviations(), other.deviations());
  for (int axis = 0; axis < 2; ++axis) {
    const Eigen::ArrayX<long double> column =
        points.col(axis).cast<long double>();
    const auto deviation = static_cast<double>(
        std::sqrt((column - column.mean()).square().mean()));
    EXPECT_DOUBLE_EQ(space.means()[axis], static_cast<double>(column.mean()));
    EXPECT_NEAR(space.deviations()[axis] / deviation, 1, 1e-13);
  }
  EXPECT_EQ(space.means()[2], -7);
  EXPECT_EQ(space.deviations()[2], 1);
}

TEST(Standardized, ScalesTheQueriesAlikeAndCentresBack) {
  const Matrix<double> points{{0, 100}, {2, 100}, {0, 500}, {2, 500}};
  const Matrix<double> mine = ShareOf(World(), points);
  const KdTree tree =
      BuildTree(World(), mine, {StandardizedSpace(World(), mine)});
  const KdTree query =
      BuildQueries(tree, ShareOf(World(), Matrix<double>{{5, 1300}}));
  EXPECT_THAT(WholeFlat(World(), Knn(query, tree, {1}).distances),
              testing::ElementsAre(5));
  EXPECT_THAT(WholeFlat(World(), Fof(tree, {2}).centers),
              testing::ElementsAre(1, 300));
}

}  // namespace
}  // namespace copse::test
