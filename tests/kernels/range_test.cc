#include "copse/kernels/range.h"

#include <cmath>

#include "copse/kernels/knn.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

using testing::ElementsAre;

TEST(Range, EqualsBruteForceInEverySetting) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed);
    const double radius = drawn.SomeDistance(0);
    std::vector<std::int64_t> counts;
    std::vector<std::int64_t> ids;
    std::vector<double> distances;
    for (std::int64_t i = 0; i < drawn.distances.rows(); ++i) {
      counts.push_back(0);
      for (std::int64_t j = 0; j < drawn.distances.cols(); ++j) {
        if ((drawn.one_set && i == j) || drawn.distances(i, j) > radius)
          continue;
        ++counts.back();
        ids.push_back(j);
        distances.push_back(drawn.distances(i, j));
      }
    }
    const RunOptions& run = drawn.setting.run;
    EXPECT_EQ(WholeFlat(World(), RangeCounts(drawn.query_tree, drawn.tree,
                                             {.radius = radius}, run)),
              counts);
    const auto lists =
        RangeLists(drawn.query_tree, drawn.tree, {.radius = radius}, run);
    const std::int64_t rows = lists.offsets.size() - 1;
    EXPECT_EQ(
        WholeFlat(World(),
                  (lists.offsets.tail(rows) - lists.offsets.head(rows)).eval()),
        counts);
    EXPECT_EQ(WholeFlat(World(), lists.indices), ids);
    EXPECT_EQ(WholeFlat(World(), lists.values), distances);
  }
}

TEST(Range, FindsANeighbourAtTheDistanceThatKnnReports) {
  const Matrix<double> points =
      ShareOf(World(), Matrix<double>{{0, 0, 0}, {1, 1, 1}});
  const double reported =
      WholeFlat(World(), Knn(World(), points, {1}).distances)[0];
  EXPECT_THAT(
      WholeFlat(World(), RangeCounts(World(), points, {.radius = reported})),
      ElementsAre(1, 1));
  EXPECT_THAT(
      WholeFlat(World(), RangeCounts(World(), points,
                                     {.radius = std::nextafter(reported, 0)})),
      ElementsAre(0, 0));
}

TEST(Range, FewerPointsThanRanks) {
  EXPECT_EQ(RangeLists(World(), Line({}), {.radius = 1}).offsets.size(), 1);
  EXPECT_THAT(
      WholeFlat(World(), RangeCounts(World(), ShareOf(World(), Line({4})),
                                     {.radius = 1})),
      ElementsAre(0));
  EXPECT_THAT(
      WholeFlat(World(), RangeLists(World(), ShareOf(World(), Line({4, 5, 4})),
                                    {.radius = 0})
                             .indices),
      ElementsAre(2, 0));
}

TEST(Range, RefusesListsThatCannotFitWithTheirSize) {
  const Matrix<double> points =
      Matrix<double>::Zero(RowsOf(World(), 1'000'000).second, 1);
  EXPECT_THAT([&] { RangeLists(World(), points, {.radius = 1}); },
              Refuses("999999000000 entries"));
}

TEST(Range, NamesARadiusThatIsMissingOrNegative) {
  const Matrix<double> none = Line({});
  EXPECT_THAT([&] { RangeCounts(World(), none, {}); },
              Refuses("radius is required"));
  EXPECT_THAT([&] { RangeLists(World(), none, {.radius = -1}); },
              Refuses("radius must be 0 or more"));
}

}  // namespace
}  // namespace copse::test
