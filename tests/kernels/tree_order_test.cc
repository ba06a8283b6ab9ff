// Kernels on trees whose rows stay with their owners, against the same kernels
// on the points as given.

#include "copse/comm/internal/runtime.h"
#include "copse/formulas/over.h"
#include "copse/framework/rows.h"
#include "copse/io/generate.h"
#include "copse/kernels/dbscan.h"
#include "copse/kernels/emst.h"
#include "copse/kernels/fof.h"
#include "copse/kernels/hdbscan.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/leapfrog.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using Ids = Eigen::VectorX<std::int64_t>;

// `tree` has every `step`-th id, from 0, and `given` has the same points with
// no gaps in its ids.
void ExpectSameAnswers(const KdTree& tree, const KdTree& given, int step,
                       const RunOptions& run) {
  const Context& context = tree.context();
  const Ids rows = tree.owned_ids() / step;
  const auto here = [&](const auto& of_given) {
    return LookUpRows(context, of_given, rows);
  };

  const Neighbors nearest = Knn(tree, tree, {3}, run);
  const Neighbors expected = Knn(given, given, {3});
  EXPECT_EQ(nearest.indices, here(expected.indices) * step);
  EXPECT_EQ(nearest.distances, here(expected.distances));
  EXPECT_EQ(nearest.indices.rows(), tree.rows());
  EXPECT_EQ(expected.indices.rows(), given.rows());
  const Ids counts = here(RangeCounts(given, given, {0.05}));
  EXPECT_EQ(RangeCounts(tree, tree, {0.05}, run), counts);
  const Ids offsets = RangeLists(tree, tree, {0.05}, run).offsets;
  EXPECT_EQ(offsets.tail(rows.size()) - offsets.head(rows.size()), counts);

  const FofGroups groups = Fof(tree, {0.03, 2}, run);
  const FofGroups expected_groups = Fof(given, {0.03, 2});
  EXPECT_EQ(groups.labels, here(expected_groups.labels));
  EXPECT_EQ(WholeFlat(context, groups.sizes),
            WholeFlat(context, expected_groups.sizes));
  const auto near = [](const auto& pair) { return pair.distance <= 0.03; };
  EXPECT_EQ(Over(tree, tree).Where(near).Link(),
            here(Over(given, given).Where(near).Link()) * step);
  const auto near_on_right = [&](const auto& pair) {
    return near(pair) && pair.query[0] + pair.reference[0] > 1;
  };
  if (tree == given) {  // The queries alone decide the order of the rows.
    const Ids labels = Over(given, tree).Where(near_on_right).Link();
    EXPECT_EQ(labels, Over(given, given).Where(near_on_right).Link());
    EXPECT_EQ(Over(tree, given).Where(near_on_right).Link(), here(labels));
  }
  const DbscanClusters dense = Dbscan(tree, {0.04, 4}, run);
  const DbscanClusters expected_dense = Dbscan(given, {0.04, 4});
  EXPECT_EQ(dense.labels, here(expected_dense.labels));
  EXPECT_EQ(dense.core, here(expected_dense.core));
  EXPECT_EQ(Whole(context, Emst(tree, {}, run).edges),
            Whole(context, Emst(given).edges) * step);
  const HdbscanClusters clusters = Hdbscan(tree, {5}, run);
  const HdbscanClusters expected_clusters = Hdbscan(given, {5});
  EXPECT_EQ(clusters.labels, here(expected_clusters.labels));
  EXPECT_EQ(clusters.probabilities, here(expected_clusters.probabilities));

  const KdeParameters kde{
      .bandwidth = 0.1, .tolerance = 0, .leave_one_out = true};
  EXPECT_TRUE(
      Kde(tree, tree, kde, run).isApprox(here(Kde(given, given, kde)), 1e-10));
  EXPECT_TRUE(Gravity(tree, {0.01, 0}, run)
                  .accelerations.isApprox(
                      here(Gravity(given, {0.01, 0}).accelerations), 1e-10));
}

TEST(TreeOrder, KernelsGiveTheSameRowsWhereThePointsAre) {
  for (int seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const Context& context = setting.context;
    const Matrix<double> all =
        Whole(context,
              Generate(context, {Sample::Kind::kClustered, 600, 3, 1U + seed}));
    const KdTree given = setting.Build(all);
    ExpectSameAnswers(given.InTreeOrder(), given, 1, setting.run);

    // Every other point goes, and the rest turn about.
    MoveOptions options;
    for (std::int64_t row = 0; row < given.owned_points(); ++row) {
      if (given.owned_ids()[row] % 2 == 1) options.removed.push_back(row);
    }
    options.balance_by_cost = seed % 2 == 1;
    ExpectSameAnswers(
        given.Moved(given.owned_coordinates().rowwise().reverse(), options),
        setting.Build(
            all(Eigen::seq(0, Eigen::last, 2), Eigen::all).rowwise().reverse()),
        2, setting.run);
  }
}

TEST(TreeOrder, ResultsAreNotSentBack) {
  const Context& context = World();
  if (context.size() == 1) return;
  const KdTree tree = BuildTree(context, Generate(context, {.points = 20'000}));
  const auto bytes_of = [&](const KdTree& queries) {
    const std::int64_t before = context.runtime().traffic().bytes;
    Knn(queries, tree, {10}, {.scheduler = Scheduler::kStatic});
    return AllReduce(context, context.runtime().traffic().bytes - before);
  };
  bytes_of(tree);  // The pages are then in the caches.
  EXPECT_LT(bytes_of(tree.InTreeOrder()) * 20, bytes_of(tree));
}

TEST(TreeOrder, LeapfrogKeepsItsBodiesWhereTheyAre) {
  const Context& context = World();
  const Matrix<double> start =
      Generate(context, {Sample::Kind::kPlummer, 30'000});
  const Matrix<double> still = Matrix<double>::Zero(start.rows(), 3);
  auto& built = context.Attached<internal::BuildTally>() = {};
  KdTree bodies = BuildTree(context, start);
  const std::int64_t first_step = AllReduce(context, built.traffic.bytes);

  // A stolen grain may be approximated in another way.
  const RunOptions fixed{.scheduler = Scheduler::kStatic};
  std::vector<std::int64_t> bytes;
  Orbits snapshot;
  const Orbits orbits =
      Leapfrog(bodies, still,
               {3,
                1e-4,
                {0.05, 1},
                1,
                [&](const Orbits& so_far) {
                  bytes.push_back(AllReduce(context, built.traffic.bytes));
                  snapshot = so_far;
                }},
               fixed);
  ASSERT_EQ(bytes.size(), 2);
  EXPECT_LE(10 * (bytes[1] - bytes[0]), first_step);
  EXPECT_EQ(snapshot.energy, orbits.energy.head(3));
  EXPECT_TRUE(snapshot.positions.isApprox(
      Leapfrog(context, start, still, {2, 1e-4, {0.05, 1}}, {.run = fixed})
          .positions,
      1e-12));
  EXPECT_EQ(orbits.positions, bodies.owned_coordinates());
}

TEST(TreeOrder, LeapfrogGoesOnFromItsOwnResult) {
  const Context& context = World();
  const Matrix<double> start = Generate(context, {Sample::Kind::kPlummer, 300});
  const Matrix<double> velocities = start.rowwise().reverse();
  const GravityParameters direct{0.05, 0};
  KdTree bodies = BuildTree(context, start);
  Orbits orbits = Leapfrog(bodies, velocities, {2, 1e-3, direct});
  orbits = Leapfrog(bodies, orbits.velocities, {3, 1e-3, direct});
  const Orbits at_once =
      Leapfrog(context, start, velocities, {5, 1e-3, direct});
  EXPECT_TRUE(InGivenOrder(bodies, orbits)
                  .velocities.isApprox(at_once.velocities, 1e-12));
}

}  // namespace
}  // namespace copse::test
