// Searches that are large enough for the single-precision screen, on points
// that single precision cannot tell apart.

#include <algorithm>

#include "copse/formulas/over.h"
#include "copse/framework/checker/awkward_points.h"
#include "copse/framework/run.h"
#include "copse/kernels/dbscan.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using internal::AwkwardPoints;

constexpr int kShapes = 8;

// They lie in the unit cube.
Matrix<double> PointsOfShape(int shape, int count, int dimensions, int seed) {
  if (shape < 5) return AwkwardPoints(5 * seed + shape, count, dimensions);
  const Matrix<double> even = AwkwardPoints(5 * seed, count, dimensions);
  const Matrix<double> noise = AwkwardPoints(5 * seed + 500, count, dimensions);
  // Many distances differ only in their last bits.
  if (shape == 5) return (even.array() * 30).floor() * 0.01 + 0.3;
  // Each point is a hair away from a place on a lattice.
  if (shape == 6)
    return (even.array() * 12).floor() / 13 + noise.array() * 1e-9;
  // Clumps of twelve, whose widths are from 1e-2 to 1e-12.
  Matrix<double> points(count, dimensions);
  for (int i = 0; i < count; ++i) {
    points.row(i) =
        0.9 * even.row(i / 12) + noise.row(i) * std::pow(0.1, 2 + i / 12 % 11);
  }
  return points;
}

struct ScreenCase {
  explicit ScreenCase(int seed)
      : context(World(1 + seed % 2)),
        dimensions(Draw(seed, 0, 2, 3)),
        scale(std::array{1.0, 1.0, 0x1p-90, 0x1p70}[Draw(seed, 1, 0, 3)]),
        space(scale == 1 ? DrawSpace(seed, dimensions) : Space()),
        one_set(Draw(seed, 2, 0, 3) > 0),
        points(scale * PointsOfShape(seed % kShapes, Draw(seed, 3, 900, 1400),
                                     dimensions, seed)),
        queries(one_set ? points
                        : scale * PointsOfShape(Draw(seed, 4, 0, kShapes - 1),
                                                700, dimensions, seed + 1)),
        distances(AllDistances(queries, points, space)),
        tree(Build(points, seed)),
        query_tree(one_set ? tree : Build(queries, seed + 1)) {}

  KdTree Build(const Matrix<double>& all, int seed) const {
    const int leaf_size = std::array{32, 32, 21, 13}[Draw(seed, 5, 0, 3)];
    return BuildTree(context, ShareOf(context, all), {space, leaf_size});
  }

  // The distances and ids of the others, for which takes(id) holds, in order.
  auto Nearest(std::int64_t query, std::int64_t k, auto takes) const {
    std::vector<std::pair<double, std::int64_t>> row;
    for (std::int64_t id = 0; id < points.rows(); ++id) {
      if (!(one_set && id == query) && takes(id))
        row.emplace_back(distances(query, id), id);
    }
    std::ranges::partial_sort(row, row.begin() + k);
    row.resize(k);
    return row;
  }

  void ExpectNearest(const Neighbors& mine, auto takes) const {
    const std::int64_t first = RowsOf(context, queries.rows()).first;
    for (std::int64_t row = 0; row < mine.indices.rows(); ++row) {
      std::vector<std::pair<double, std::int64_t>> found(mine.indices.cols());
      for (int place = 0; place < std::ssize(found); ++place)
        found[place] = {mine.distances(row, place), mine.indices(row, place)};
      ASSERT_EQ(found, Nearest(first + row, std::ssize(found), takes)) << row;
    }
  }

  const Context& context;
  int dimensions;
  double scale;
  Space space;
  bool one_set;
  Matrix<double> points;
  Matrix<double> queries;
  Matrix<double> distances;
  KdTree tree;
  KdTree query_tree;
  RunOptions run{.granularity = 1};
};

const auto kAll = [](std::int64_t /*id*/) { return true; };

TEST(Screen, FindsTheNearestExactly) {
  for (int seed = 0; seed < 4 * kShapes; ++seed) {
    SCOPED_TRACE(seed);
    const ScreenCase drawn(seed);
    const int k =
        seed % 3 == 0 ? Draw(seed, 10, 20, 27) : Draw(seed, 10, 1, 13);
    drawn.ExpectNearest(Knn(drawn.query_tree, drawn.tree, {k}, drawn.run),
                        kAll);
  }
}

TEST(Screen, KeepsToAGreatestDistance) {
  for (int seed = 0; seed < kShapes; ++seed) {
    SCOPED_TRACE(seed);
    const ScreenCase drawn(seed);
    const double longest = drawn.Nearest(7, 3, kAll).back().first;
    Neighbors all = Knn(drawn.query_tree, drawn.tree, {8}, drawn.run);
    drawn.ExpectNearest(all, kAll);
    const auto is_near = (all.distances.array() <= longest).eval();
    all.indices = is_near.select(all.indices, -1);
    const Neighbors near =
        Knn(drawn.query_tree, drawn.tree, {8, longest}, drawn.run);
    EXPECT_EQ(Flat(near.indices), Flat(all.indices));
  }
}

TEST(Screen, GoesOnWhereTheRuleTurnsDownSomeOfTheNearest) {
  constexpr Column<"mark"> kMark;
  for (int seed = 0; seed < 2 * kShapes; ++seed) {
    SCOPED_TRACE(seed);
    ScreenCase drawn(seed);
    const auto takes = [&](std::int64_t id) {
      return id % (seed < kShapes ? 100 : 2) != 0;
    };
    const Eigen::VectorXd marks = Eigen::VectorXd::NullaryExpr(
        drawn.points.rows(), [&](auto id) { return takes(id) ? 1 : 0; });
    drawn.tree.SetColumn(kMark, ShareOf(drawn.context, marks));
    const auto pairs =
        Over(drawn.one_set ? drawn.tree : drawn.query_tree, drawn.tree,
             {.run = drawn.run})
            .Where([&](const auto& pair) { return pair.reference[kMark] > 0; });
    drawn.ExpectNearest(pairs.Smallest(6, pairs.pair().distance), takes);
  }
}

TEST(Screen, FindsThePairsWithinARadiusExactly) {
  for (int seed = 0; seed < 4 * kShapes; ++seed) {
    SCOPED_TRACE(seed);
    const ScreenCase drawn(seed);
    const double radius =
        drawn.Nearest(7, Draw(seed, 10, 1, 14), kAll).back().first;
    const auto is_near = [&](std::int64_t i, std::int64_t j) {
      return drawn.distances(i, j) <= radius && !(drawn.one_set && i == j);
    };
    std::vector<std::int64_t> counts(drawn.queries.rows());
    std::vector<std::int64_t> ids;
    for (std::int64_t i = 0; i < drawn.queries.rows(); ++i) {
      for (std::int64_t j = 0; j < drawn.points.rows(); ++j) {
        if (!is_near(i, j)) continue;
        ++counts[i];
        ids.push_back(j);
      }
    }
    const auto pairs =
        Over(drawn.query_tree, drawn.tree, {.run = drawn.run})
            .Where([&](const auto& pair) { return pair.distance <= radius; });
    EXPECT_EQ(WholeFlat(drawn.context, pairs.Count()), counts);
    EXPECT_EQ(WholeFlat(drawn.context, pairs.List().indices), ids);
    if (!drawn.one_set) continue;
    EXPECT_EQ(WholeFlat(drawn.context, pairs.Link()),
              LowestLinked(drawn.points.rows(), is_near));
  }
}

struct CountEachPairOnce {
  using Global = std::int64_t;
  static constexpr bool kSymmetric = true;
  static constexpr int kDimensions = 2;

  Radius radius;
  bool self_pairs;

  Radius BaseCaseRadius() const { return radius; }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius);
  }
  void BaseCase(const auto& pair, Global& count) const {
    ForEachLane(pair.query.active() && pair.distance <= radius,
                [&](int /*lane*/) { ++count; });
  }
  void Combine(Global& sum, const Global& other) const { sum += other; }
};

TEST(Screen, VisitsEachPairOnceForASymmetricRule) {
  for (const int count : {40, 70, 1500}) {
    const Matrix<double> points = AwkwardPoints(0, count, 2);
    const KdTree tree = BuildTree(World(), ShareOf(World(), points));
    const double radius = 1.5 / std::sqrt(count);
    const auto others =
        ((AllDistances(points, points).array() <= radius).count() - count) / 2;
    for (const bool self_pairs : {false, true}) {
      EXPECT_EQ(copse::Run(CountEachPairOnce{Radius(radius), self_pairs}, tree,
                           tree, {.granularity = 1}),
                others + (self_pairs ? count : 0));
    }
  }
}

// Without the screen, a query meets all the points of several leaves.
TEST(Screen, LeavesFewBaseCases) {
  const Matrix<double> points = AwkwardPoints(0, 60'000, 3);
  const KdTree tree = BuildTree(World(), ShareOf(World(), points));
  const auto pairs_for_each = [&](auto search) {
    Statistics statistics;
    search(
        RunOptions{.scheduler = Scheduler::kStatic, .statistics = &statistics});
    return AllReduce(World(), statistics.computed_pairs) / points.rows();
  };
  EXPECT_LT(pairs_for_each([&](auto run) { Knn(tree, tree, {3}, run); }), 45);
  EXPECT_LT(
      pairs_for_each([&](auto run) { RangeCounts(tree, tree, {0.02}, run); }),
      45);
}

TEST(Screen, TakesARadiusOnTheSphereAsAnAngle) {
  const Matrix<double> places = AwkwardPoints(0, 60'000, 2) * 60;
  const KdTree tree =
      BuildTree(World(), ShareOf(World(), places), {Space::Sphere()});
  Statistics statistics;
  Dbscan(tree, {0.01, 2},
         {.scheduler = Scheduler::kStatic, .statistics = &statistics});
  EXPECT_LT(AllReduce(World(), statistics.computed_pairs), 32 * places.rows());
}

}  // namespace
}  // namespace copse::test
