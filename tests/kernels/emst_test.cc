#include "copse/kernels/emst.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "copse/framework/checker/awkward_points.h"
#include "copse/io/generate.h"
#include "copse/kernels/knn.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

using testing::ElementsAre;

SpanningTree Kruskal(const Matrix<double>& distances, int min_samples) {
  const auto count = static_cast<int>(distances.rows());
  std::vector<double> core;
  for (int i = 0; i < count; ++i) {
    std::vector<double> row = Flat(distances.row(i).eval());
    std::ranges::sort(row);
    core.push_back(row[min_samples - 1]);
  }
  std::vector<std::tuple<double, int, int>> edges;
  for (int i = 0; i < count; ++i) {
    for (int j = i + 1; j < count; ++j)
      edges.emplace_back(std::max({distances(i, j), core[i], core[j]}), i, j);
  }
  std::ranges::sort(edges);
  std::vector<int> sets(count);
  std::iota(sets.begin(), sets.end(), 0);
  SpanningTree tree{Matrix<std::int64_t>(count - 1, 2),
                    Eigen::VectorXd(count - 1)};
  int taken = 0;
  for (const auto& [length, i, j] : edges) {
    if (sets[i] == sets[j]) continue;
    std::ranges::replace(sets, int{sets[j]}, int{sets[i]});
    tree.edges.row(taken) << i, j;
    tree.lengths[taken++] = length;
  }
  return tree;
}

std::vector<double> LengthsOf(const Matrix<double>& points) {
  return WholeFlat(World(), Emst(World(), ShareOf(World(), points)).lengths);
}

TEST(Emst, EqualsKruskalsInEverySetting) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed, {.two_sets = false});
    const int min_samples = seed % 2 == 0 ? 1 : Draw(seed, 10, 2, 20);
    const SpanningTree found =
        Emst(drawn.tree, {min_samples}, drawn.setting.run);
    const SpanningTree right = Kruskal(drawn.distances, min_samples);
    EXPECT_EQ(WholeFlat(World(), found.lengths), Flat(right.lengths));
    EXPECT_EQ(WholeFlat(World(), found.edges), Flat(right.edges));
  }
}

// Clumps are larger than the lists of neighbours, so searches must join them.
// Above 22 samples there are no lists.
TEST(Emst, EqualsKruskalsOnClumps) {
  const Matrix<double> mine = Generate(World(), Sample::Parse("uniform:900:2"));
  Matrix<double> points = Whole(World(), mine);
  for (int i = 0; i < points.rows(); ++i)
    points.row(i) =
        points.row(i % 30) + points.row(i) * (i < 30 ? 0 : i % 7 * 0.005);
  for (const int min_samples : {1, 5, 22, 23, 40}) {
    SCOPED_TRACE(min_samples);
    const SpanningTree found =
        Emst(World(), ShareOf(World(), points), {min_samples});
    const SpanningTree right =
        Kruskal(AllDistances(points, points), min_samples);
    EXPECT_EQ(WholeFlat(World(), found.lengths), Flat(right.lengths));
    EXPECT_EQ(WholeFlat(World(), found.edges), Flat(right.edges));
  }
}

// A quarter of all pairs lie between the two, and are all about equally long.
TEST(Emst, ComparesFewPairsBetweenASphereAndItsCentre) {
  constexpr int kPoints = 30'000;
  for (const double blur : {0.0, 1e-9}) {
    Matrix<double> points =
        Generate(World(), {Sample::Kind::kUniform, kPoints}).array() - 0.5;
    for (int i = 0; i < points.rows(); ++i)
      points.row(i) *= i % 2 == 0 ? blur : 1 / points.row(i).norm();
    Statistics statistics;
    const SpanningTree found =
        Emst(World(), points, {}, {.run = {.statistics = &statistics}});
    EXPECT_NEAR(Whole(World(), found.lengths).maxCoeff(), 1, 1e-8);
    EXPECT_LT(AllReduce(World(), statistics.computed_pairs),
              0.1 * kPoints * kPoints)
        << blur;
  }
}

TEST(Emst, EqualsKruskalsWithOtherMetrics) {
  for (int seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed, {.two_sets = false, .metrics = true});
    const int min_samples = 1 + seed % 4;
    const SpanningTree found =
        Emst(drawn.tree, {min_samples}, drawn.setting.run);
    const SpanningTree right = Kruskal(drawn.distances, min_samples);
    EXPECT_EQ(WholeFlat(World(), found.lengths), Flat(right.lengths));
    EXPECT_EQ(WholeFlat(World(), found.edges), Flat(right.edges));
  }
}

// Ties are decided by the arcs as Copse reports them, which another test
// checks.
TEST(Emst, EqualsKruskalsOnTheSphere) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const int count = seed < 3 ? 4 : 90;
    const double extent = seed % 2 == 0 ? 180 : 1e-4;
    Matrix<double> points = internal::AwkwardPoints(seed, count, 2) * extent;
    points.col(0) = 2 * points.col(0).array() + 180 - extent;
    points.col(1) = 90 - points.col(1).array();
    if (seed == 0) points << 0, 90, 0, -90, 5, 90, 7, -90;
    const KdTree tree = setting.Build(points, Space::Sphere());
    const Neighbors all = Knn(tree, tree, {count - 1});
    const auto ids = Whole(World(), all.indices);
    const auto lengths = Whole(World(), all.distances);
    Matrix<double> arcs = Matrix<double>::Zero(count, count);
    for (int i = 0; i < count; ++i) arcs(i, ids.row(i)) = lengths.row(i);

    const int min_samples = 3 - seed % 3;
    const SpanningTree found = Emst(tree, {min_samples}, setting.run);
    const SpanningTree right = Kruskal(arcs, min_samples);
    EXPECT_EQ(WholeFlat(World(), found.lengths), Flat(right.lengths));
    EXPECT_EQ(WholeFlat(World(), found.edges), Flat(right.edges));
  }
}

TEST(Emst, ManyDuplicates) {
  for (const double scale : {1.0, std::nextafter(1.0, 2) - 1}) {
    Matrix<double> points = Matrix<double>::Ones(100'000, 2);
    points.bottomRows(50'000).rowwise() += scale * Eigen::RowVector2d(3, 4);
    const std::vector<double> lengths = LengthsOf(points);
    EXPECT_EQ(lengths.size(), 99'999);
    EXPECT_EQ(std::accumulate(lengths.begin(), lengths.end(), 0.0), 5 * scale);
  }
}

TEST(Emst, EqualEdgesMakeNoCycle) {
  const Matrix<double> grid{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1},
                            {1, 2}, {2, 0}, {2, 1}, {2, 2}};
  const SpanningTree tree = Emst(World(), ShareOf(World(), grid));
  EXPECT_THAT(WholeFlat(World(), tree.lengths), testing::Each(1));
  EXPECT_THAT(WholeFlat(World(), tree.edges),
              ElementsAre(0, 1, 0, 3, 1, 2, 1, 4, 2, 5, 3, 6, 4, 7, 5, 8));
}

TEST(Emst, FewerPointsThanRanks) {
  EXPECT_THAT(LengthsOf(Line({})), ElementsAre());
  EXPECT_THAT(LengthsOf(Line({4})), ElementsAre());
  EXPECT_THAT(LengthsOf(Line({4, 9, 6})), ElementsAre(2, 3));
  EXPECT_THAT(
      [] {
        Emst(World(), ShareOf(World(), Line({1, 2})), {3});
      },
      Refuses("only 2 points"));
}

}  // namespace
}  // namespace copse::test
