#include "copse/kernels/dbscan.h"

#include "copse/framework/checker/awkward_points.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

using testing::ElementsAre;

TEST(Dbscan, EqualsBruteForceInEverySetting) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed, {.two_sets = false, .metrics = seed >= 80});
    const Matrix<double>& distances = drawn.distances;
    const double eps = drawn.SomeDistance(0);
    const Eigen::VectorX<std::int64_t> near =
        (distances.array() <= eps).rowwise().count();
    const std::int64_t min_samples = seed % 10 == 0 ? 1 : near[3];
    const Eigen::VectorX<std::int64_t> core =
        (near.array() >= min_samples).cast<std::int64_t>();
    std::vector<std::int64_t> keys =
        LowestLinked(core.size(), [&](auto i, auto j) {
          return core[i] == 1 && core[j] == 1 && distances(i, j) <= eps;
        });
    for (int i = 0; i < core.size(); ++i) {
      if (core[i] == 1) continue;
      int best = -1;
      for (int j = 0; j < core.size(); ++j) {
        if (core[j] == 1 && (best < 0 || distances(i, j) < distances(i, best)))
          best = j;
      }
      keys[i] = distances(i, best) <= eps ? keys[best] : -1;
    }
    const DbscanClusters found =
        Dbscan(drawn.tree, {eps, min_samples}, drawn.setting.run);
    EXPECT_EQ(WholeFlat(World(), found.core), Flat(core));
    EXPECT_EQ(WholeFlat(World(), found.labels), Renumbered(keys));
  }
}

TEST(Dbscan, DoesNotLinkThroughABorderPoint) {
  const Matrix<double> points = Line({2, -2, 1.75, -1.75, 1.5, -1.5, 1, -1, 0});
  for (const int leaf_size : {1, 2, 9}) {
    EXPECT_THAT(WholeFlat(World(), Dbscan(World(), ShareOf(World(), points),
                                          {1, 4}, {{.leaf_size = leaf_size}})
                                       .labels),
                ElementsAre(0, 1, 0, 1, 0, 1, 0, 1, 0));
  }
}

TEST(Dbscan, NewPointsTakeTheLabelOfTheNearestCorePoint) {
  int labelled = 0;
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed, {.metrics = seed >= 20});
    if (drawn.one_set) continue;
    const DbscanParameters parameters{drawn.SomeDistance(0), 4};
    const DbscanClusters clusters = Dbscan(drawn.tree, parameters);
    const auto labels = WholeFlat(World(), clusters.labels);
    const auto core = WholeFlat(World(), clusters.core);
    std::vector<std::int64_t> expected;
    for (const auto& row : drawn.distances.rowwise()) {
      int best = -1;
      for (int j = 0; j < row.size(); ++j) {
        if (core[j] == 1 && row[j] <= parameters.eps &&
            (best < 0 || row[j] < row[best]))
          best = j;
      }
      expected.push_back(best < 0 ? -1 : labels[best]);
      labelled += best < 0 ? 0 : 1;
    }
    EXPECT_EQ(
        WholeFlat(World(), DbscanPredict(drawn.query_tree, drawn.tree, clusters,
                                         parameters, drawn.setting.run)),
        expected);
  }
  EXPECT_GT(labelled, 100);
}

TEST(Dbscan, ARadiusOverAllPointsTakesNoLists) {
  const Matrix<double> points =
      ShareOf(World(), internal::AwkwardPoints(0, 200'000, 2));
  const DbscanClusters found = Dbscan(World(), points, {2, 5});
  EXPECT_TRUE(found.labels.isZero());
  EXPECT_TRUE(found.core.all());
}

TEST(Dbscan, FewerPointsThanRanks) {
  EXPECT_EQ(Dbscan(World(), Line({}), {1, 1}).labels.size(), 0);
  EXPECT_THAT(
      WholeFlat(World(),
                Dbscan(World(), ShareOf(World(), Line({3})), {1, 2}).labels),
      ElementsAre(-1));
  EXPECT_THAT(
      WholeFlat(
          World(),
          Dbscan(World(), ShareOf(World(), Line({9, 1, 2})), {1, 1}).labels),
      ElementsAre(0, 1, 1));
}

}  // namespace
}  // namespace copse::test
