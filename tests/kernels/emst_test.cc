#include "copse/kernels/emst.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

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
