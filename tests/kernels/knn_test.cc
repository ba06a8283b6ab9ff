#include "copse/kernels/knn.h"

#include <numbers>
#include <numeric>

#include "copse/formulas/over.h"
#include "copse/framework/checker/awkward_points.h"
#include "copse/kernels/internal/nearest_rule.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"
#include "copse/trees/internal/page_cache.h"

namespace copse::test {
namespace {

using internal::AwkwardPoints;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

Neighbors NearestBySorting(const Matrix<double>& distances, bool one_set,
                           const KnnParameters& parameters) {
  const std::int64_t rows = distances.rows();
  Neighbors nearest{Matrix<std::int64_t>::Constant(rows, parameters.k, -1),
                    Matrix<double>::Constant(rows, parameters.k, INFINITY)};
  for (std::int64_t i = 0; i < rows; ++i) {
    std::vector<std::pair<double, std::int64_t>> row;
    for (std::int64_t j = 0; j < distances.cols(); ++j) {
      if ((one_set && i == j) ||
          distances(i, j) > parameters.max_distance.value_or(INFINITY))
        continue;
      row.emplace_back(distances(i, j), j);
    }
    std::ranges::sort(row);
    for (std::int64_t place = 0;
         place < std::min(parameters.k, std::ssize(row)); ++place) {
      std::tie(nearest.distances(i, place), nearest.indices(i, place)) =
          row[place];
    }
  }
  return nearest;
}

void ExpectNeighbors(const Neighbors& mine, const Neighbors& all) {
  EXPECT_EQ(Flat(mine.indices), Flat(ShareOf(World(), all.indices)));
  EXPECT_EQ(Flat(mine.distances), Flat(ShareOf(World(), all.distances)));
}

Neighbors KnnOfAll(const Matrix<double>& points,
                   const KnnParameters& parameters,
                   const KernelOptions& options = {}) {
  const Neighbors mine =
      Knn(World(), ShareOf(World(), points), parameters, options);
  return {Whole(World(), mine.indices), Whole(World(), mine.distances)};
}

TEST(Knn, EqualsBruteForceInEverySetting) {
  for (int seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const int dimensions =
        seed % 2 == 0 ? Draw(seed, 0, 1, 3) : Draw(seed, 0, 1, 20);
    const Space space = DrawSpace(seed, dimensions);
    const bool one_set = Draw(seed, 1, 0, 2) > 0;
    const Matrix<double> references = AwkwardPoints(
        seed, Draw(seed, 2, 20, seed % 7 == 0 ? 400 : 250), dimensions);
    const Matrix<double> queries =
        one_set ? references
                : AwkwardPoints(seed / 2, Draw(seed, 3, 1, 150), dimensions);
    const Matrix<double> distances = AllDistances(queries, references, space);
    KnnParameters parameters{Draw(seed, 4, 1, seed % 7 == 0 ? 350 : 20)};
    if (parameters.k >= references.rows() || seed % 3 == 0)
      parameters.max_distance = distances(0, 7);

    const KdTree tree = setting.Build(references, space);
    ExpectNeighbors(Knn(one_set ? tree : setting.Build(queries, space), tree,
                        parameters, setting.run),
                    NearestBySorting(distances, one_set, parameters));
  }
}

// The squares fall just either side of a round number, and many share a root.
TEST(Knn, OrdersNearTiesInListsOfEveryKind) {
  const Matrix<double> middle = Matrix<double>::Zero(1, 2);
  for (const double square : {2, 3, 5, 7}) {
    Matrix<double> ring(400, 2);
    for (int i = 0; i < ring.rows(); ++i) {
      ring.row(i) << std::cos(i), std::sin(i);
    }
    ring *= std::sqrt(square);
    const KdTree queries = BuildTree(World(), ShareOf(World(), middle));
    const KdTree references = BuildTree(World(), ShareOf(World(), ring));
    for (const int k : {1, 2, 15, 16, 100, 255, 256, 350}) {
      SCOPED_TRACE(k);
      ExpectNeighbors(Knn(queries, references, {k}),
                      NearestBySorting(AllDistances(middle, ring), false, {k}));
    }
  }
}

TEST(Knn, GivesTheSameBytesWithACacheThatEvicts) {
  const Matrix<double> points = AwkwardPoints(1, 1500, 3);
  const Neighbors expected =
      NearestBySorting(AllDistances(points, points), true, {9});
  for (const int threads : {1, 2}) {
    const Context& context = World(threads);
    const auto& cache = context.Attached<internal::PageCache>();
    const std::int64_t before = cache.evictions();
    const KdTree tree(context, ShareOf(context, points), {.leaf_size = 4},
                      {.page_bytes = 1024});
    for (const auto scheduler :
         {Scheduler::kCentroid, Scheduler::kStatic, Scheduler::kSimple}) {
      ExpectNeighbors(
          Knn(tree, tree, {9}, {.scheduler = scheduler, .cache_bytes = 0}),
          expected);
      EXPECT_LT(cache.bytes(), 32 << 10);
    }
    EXPECT_EQ(AllReduce(context, cache.evictions() - before) > 0,
              context.size() > 1);
    const PairSet all = Over(tree, tree, {.prune = false});
    ExpectNeighbors(all.Smallest(9, all.pair().distance), expected);
    EXPECT_EQ(RunBruteForce(internal::CoreDistanceRule{{9}}, tree, tree),
              Knn(tree, tree, {9}).distances.col(8));
  }
}

TEST(Knn, ManyDuplicatesTieToTheLowestIds) {
  for (const double apart : {4.0, std::nextafter(1.0, 2) - 1}) {
    Matrix<double> points = Matrix<double>::Ones(100'000, 2);
    points.bottomRows(50'000).array() += apart;
    const Neighbors nearest = KnnOfAll(points, {5});
    EXPECT_EQ(nearest.distances.maxCoeff(), 0);
    EXPECT_THAT(Flat(nearest.indices.row(2).eval()),
                ElementsAre(0, 1, 3, 4, 5));
    EXPECT_THAT(Flat(nearest.indices.row(99'999).eval()),
                ElementsAre(50'000, 50'001, 50'002, 50'003, 50'004));
  }
}

TEST(Knn, AGridInRowOrder) {
  const auto [first, rows] = RowsOf(World(), 1'000'000);
  Matrix<double> grid(rows, 2);
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto [y, x] = std::div(first + row, std::int64_t{1000});
    grid.row(row) << static_cast<double>(y), static_cast<double>(x);
  }
  EXPECT_TRUE((Knn(World(), grid, {1}).distances.array() == 1).all());
}

TEST(Knn, FewerPointsThanRanks) {
  EXPECT_EQ(KnnOfAll(Line({}), {1}).indices.rows(), 0);
  EXPECT_THAT(Flat(KnnOfAll(Line({5}), {2, 1.0}).indices), ElementsAre(-1, -1));
  EXPECT_THAT(Flat(KnnOfAll(Line({5, 7, 8}), {1}).indices),
              ElementsAre(1, 2, 1));
  const Neighbors none =
      Knn(World(), ShareOf(World(), Line({1, 2})), Line({}), {1, 9.0});
  EXPECT_THAT(WholeFlat(World(), none.distances),
              ElementsAre(INFINITY, INFINITY));
}

TEST(Knn, RefusesAnImpossibleK) {
  EXPECT_THAT([] { KnnOfAll(Line({1, 2, 3}), {3}); }, Refuses("only 2 others"));
  EXPECT_THAT([] { KnnOfAll(Line({1, 2, 3}), {0}); }, Refuses("k must be"));
  EXPECT_THAT(
      [] {
        KnnOfAll(Line({1, 2, 3}), {1, -1.0});
      },
      Refuses("0 or more"));
}

TEST(Knn, RefusesWeights) {
  const Matrix<double> mine = ShareOf(World(), Line({1, 2, 3}));
  const KernelOptions options{.weights = Eigen::VectorXd::Ones(mine.rows())};
  EXPECT_THAT([&] { Knn(World(), mine, {1}, options); },
              Refuses("takes no weights"));
}

TEST(Knn, ALargeKFromTheCentreOfACircle) {
  const Eigen::ArrayXd angles =
      Eigen::ArrayXd::LinSpaced(1000, 0, 999) * (std::numbers::pi / 500);
  Matrix<double> circle(1000, 2);
  circle << angles.cos(), angles.sin();
  const Matrix<double> centre = Matrix<double>::Zero(1, 2);
  ExpectNeighbors(
      Knn(World(), ShareOf(World(), centre), ShareOf(World(), circle), {600}),
      NearestBySorting(AllDistances(centre, circle), false, {600}));
}

TEST(Knn, TiesGoToTheLowerIdAtAnyLeafSize) {
  const Matrix<double> corners{{1, 1}, {-1, -1}, {1, -1}, {-1, 1}};
  const Matrix<double> centre{{0.0, 0.0}};
  for (const int leaf_size : {1, 2, 3, 4}) {
    const Neighbors nearest =
        Knn(World(), ShareOf(World(), centre), ShareOf(World(), corners), {2},
            {.tree = {.leaf_size = leaf_size}});
    EXPECT_THAT(WholeFlat(World(), nearest.indices), ElementsAre(0, 1));
  }
}

TEST(Knn, KnowsAPointFromItsDuplicateById) {
  const Neighbors nearest = KnnOfAll(Line({2, 2, 9}), {1});
  EXPECT_THAT(Flat(nearest.indices), ElementsAre(1, 0, 0));
  EXPECT_THAT(Flat(nearest.distances), ElementsAre(0, 0, 7));
}

TEST(Knn, FindsANeighbourAtTheDistanceItReported) {
  const Matrix<double> points{{0, 0, 0}, {1, 1, 1}};
  const double reported = KnnOfAll(points, {1}).distances(0, 0);
  EXPECT_LT(reported * reported, 3);
  EXPECT_THAT(Flat(KnnOfAll(points, {1, reported}).indices), ElementsAre(1, 0));
  EXPECT_THAT(Flat(KnnOfAll(points, {1, std::nextafter(reported, 0)}).indices),
              Each(-1));
}

TEST(Knn, FarFromTheOrigin) {
  EXPECT_THAT(Flat(KnnOfAll(Line({4'200'000, 4'200'000.01, 4'200'000.03}), {1})
                       .distances),
              ElementsAre(DoubleNear(0.01, 1e-8), DoubleNear(0.01, 1e-8),
                          DoubleNear(0.02, 1e-8)));
}

TEST(Knn, WrapsPointsIntoTheBox) {
  EXPECT_THAT(Flat(KnnOfAll(Line({-1e-20, 1.0, 0.25}), {1},
                            {.tree = {Space::Periodic({1})}})
                       .distances),
              ElementsAre(0, 0, 0.25));
}

}  // namespace
}  // namespace copse::test
