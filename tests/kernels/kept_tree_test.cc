// A tree that is kept, and searched with a few queries at a time.

#include <algorithm>

#include "copse/formulas/over.h"
#include "copse/framework/checker/awkward_points.h"
#include "copse/framework/prepared_run.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/knn.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

constexpr Column<"brightness"> kBrightness;
constexpr Column<"class", std::int64_t> kClass;

TEST(KeptTree, ScatteredQueriesEqualBruteForce) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const int dimensions = Draw(seed, 0, 1, 5);
    const Space space = DrawSpace(seed, dimensions);
    const Matrix<double> points =
        internal::AwkwardPoints(seed, 3000, dimensions);
    const Matrix<double> few =
        internal::AwkwardPoints(seed / 2, Draw(seed, 1, 1, 40), dimensions);
    const KdTree tree = setting.Build(points, space);
    const int k = Draw(seed, 2, 1, 20);
    const Neighbors nearest =
        Knn(BuildQueries(tree, ShareOf(World(), few)), tree, {k}, setting.run);
    const auto ids = Whole(World(), nearest.indices);
    const Matrix<double> distances = AllDistances(few, points, space);
    for (int i = 0; i < few.rows(); ++i) {
      std::vector<std::pair<double, std::int64_t>> row;
      for (const double distance : distances.row(i))
        row.emplace_back(distance, row.size());
      std::ranges::partial_sort(row, row.begin() + k);
      for (int place = 0; place < k; ++place)
        ASSERT_EQ(ids(i, place), row[place].second);
    }
  }
}

TEST(KeptTree, ScatteredQueriesEachBeginNearThemselves) {
  Matrix<double> points(40'020, 3);
  for (int i = 0; i < points.size(); ++i)
    points.data()[i] = Draw(1, i, 0, 999'999);
  const KdTree tree = BuildTree(
      World(), ShareOf(World(), Matrix<double>(points.topRows(40'000))));
  Statistics figures;
  Knn(BuildQueries(tree,
                   ShareOf(World(), Matrix<double>(points.bottomRows(20)))),
      tree, {1}, {.statistics = &figures});
  // Other ranks' pages come in the order that suits all of a leaf's queries.
  EXPECT_LT(AllReduce(World(), figures.computed_pairs) / 20,
            World().size() == 1 ? 100 : 2000);
}

TEST(KeptTree, FormulasGiveWhatAFreshOverDoes) {
  const Matrix<double> points = internal::AwkwardPoints(2, 2000, 3);
  const Matrix<double> mine = ShareOf(World(), points);
  KdTree tree = BuildTree(World(), mine);
  tree.SetColumn(kBrightness, mine.col(0).array() + 0.5);
  tree.SetColumn(kClass, (mine.col(1) * 3).cast<std::int64_t>());
  const auto near = [](const auto& pair) {
    return pair.distance <= 0.4 && pair.reference[kClass] != pair.query[kClass];
  };
  const PairSet kept = Over(tree, tree).Where(near);
  for (int call = 0; call < 14; ++call) {
    SCOPED_TRACE(call);
    const Matrix<double> few = ShareOf(
        World(), Matrix<double>(internal::AwkwardPoints(call, call, 3).array() -
                                (call % 3 == 0 ? 0.5 : 0)));
    KdTree queries = BuildQueries(tree, few);
    queries.SetColumn(kClass, (few.col(2) * 3).cast<std::int64_t>());
    const PairSet fresh = Over(queries, tree).Where(near);
    // More variants than are kept, so that some are made again.
    const auto value = [scale = call % 6 + 1](const auto& pair) {
      return Exp(-pair.distance.squared()) *
             (pair.reference[kBrightness] + scale);
    };
    EXPECT_EQ(Flat(kept.For(queries).Count()), Flat(fresh.Count()));
    EXPECT_EQ(Flat(kept.For(queries).List(value).values),
              Flat(fresh.List(value).values));
    EXPECT_EQ(Flat(kept.For(queries).Largest(2, value).indices),
              Flat(fresh.Largest(2, value).indices));
    const Eigen::ArrayXd sums = fresh.Sum(value);
    EXPECT_TRUE(
        ((kept.For(queries).Sum(value, {.tolerance = 1e-3}).array() - sums)
             .abs() <= 1e-3 * sums)
            .all());
  }
}

// Sums the references' classes, by the root's statistic alone.
struct TotalOfClasses {
  using Result = std::int64_t;
  using ReferenceColumns = Columns<kClass>;
  using ReferenceStat = std::int64_t;

  void LeafStat(const auto& leaf, std::int64_t& sum) const {
    ++*leaves;
    for (int i = 0; i < leaf.size(); ++i) sum += leaf[i][kClass];
  }
  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  std::int64_t& sum) const {
    sum = left.stat() + right.stat();
  }
  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return SummarizeIf(true);
  }
  void Summarize(const auto& /*query*/, const auto& reference,
                 auto& sum) const {
    sum += reference.stat();
  }
  void BaseCase(const auto& pair, auto& sum) const {
    sum += pair.reference[kClass];
  }

  static constexpr int kDimensions = 2;
  int* leaves;
};

TEST(KeptTree, StatisticsAreComputedOnce) {
  const Matrix<double> mine =
      ShareOf(World(), internal::AwkwardPoints(0, 500, 2));
  KdTree tree = BuildTree(World(), mine);
  tree.SetColumn(kClass,
                 Eigen::VectorX<std::int64_t>::Constant(mine.rows(), 2));
  int leaves = 0;
  const PreparedSearch search(TotalOfClasses{&leaves}, tree);
  EXPECT_GT(AllReduce(World(), std::exchange(leaves, 0)), 0);
  tree.SetColumn(kClass, Eigen::VectorX<std::int64_t>::Zero(mine.rows()));
  EXPECT_THAT(
      WholeFlat(World(), search.Run({&leaves}, BuildQueries(tree, mine))),
      testing::Each(1000));
  EXPECT_EQ(leaves, 0);
  EXPECT_THAT([&] { BuildQueries(tree, Line({1})); },
              Refuses("the queries have 1 coordinates"));
}

// It lists as many references as TotalOfClasses says: all, if each has 1.
struct ListAll {
  using Record = double;
  static constexpr int kDimensions = 2;

  TotalOfClasses CountingRule() const { return {leaves}; }
  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return PruneIf(false);
  }
  void BaseCase(const auto& pair, auto& list) const {
    list.EmitIf(true, pair, pair.distance.value());
  }

  int* leaves;
};

TEST(KeptTree, SoAreThoseOfACountingRule) {
  const Matrix<double> mine =
      ShareOf(World(), internal::AwkwardPoints(0, 100, 2));
  KdTree tree = BuildTree(World(), mine);
  tree.SetColumn(kClass, Eigen::VectorX<std::int64_t>::Ones(mine.rows()));
  int leaves = 0;
  const PreparedSearch search(ListAll{&leaves}, tree);
  EXPECT_GT(AllReduce(World(), std::exchange(leaves, 0)), 0);
  EXPECT_EQ(search.Run({&leaves}, BuildQueries(tree, mine)).indices.size(),
            100 * mine.rows());
  EXPECT_EQ(leaves, 0);
}

TEST(KeptTree, ADensityIsPreparedOnce) {
  const PreparedKde density(BuildTree(World(), ShareOf(World(), Line({0, 2}))),
                            {1, KernelFunction::kEpanechnikov});
  for (const auto& [x, right] : {std::pair(0.0, 0.375), {2.5, 0.28125}}) {
    EXPECT_THAT(
        WholeFlat(World(),
                  density.Run(BuildTree(World(), ShareOf(World(), Line({x}))))),
        testing::ElementsAre(testing::DoubleNear(std::log(right), 1e-14)));
  }
}

}  // namespace
}  // namespace copse::test
