// A kernel that is given two sets of points answers as it does for their trees.

#include "copse/kernels/correlation.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

class TwoSets : public testing::Test {
 protected:
  static Eigen::VectorXd Mine(const std::vector<double>& values) {
    return ShareOf(World(), Line(values));
  }

  const Eigen::VectorXd queries_ = Mine({0, 10});
  const Eigen::VectorXd references_ = Mine({1, 2, 12});
  const KernelOptions weighted_{.weights = Mine({1, 2, 5}),
                                .query_weights = Mine({10, 100})};
};

TEST_F(TwoSets, RangeSearch) {
  EXPECT_THAT(
      WholeFlat(World(), RangeCounts(World(), queries_, references_, {2})),
      testing::ElementsAre(2, 1));
  EXPECT_THAT(
      WholeFlat(World(),
                RangeLists(World(), queries_, references_, {2}).indices),
      testing::ElementsAre(0, 1, 2));
  EXPECT_THAT(
      [&] { RangeCounts(World(), queries_, references_, {2}, weighted_); },
      Refuses("takes no weights"));
}

TEST_F(TwoSets, Density) {
  const KdeParameters parameters{4, KernelFunction::kEpanechnikov, 0};
  const Eigen::VectorXd density =
      Kde(World(), queries_, references_, parameters,
          {.weights = weighted_.weights})
          .array()
          .exp();
  const std::vector expected = {3.0 / 16 * (15.0 / 16 + 2 * 0.75) / 8,
                                3.0 / 16 * 5 * 0.75 / 8};
  EXPECT_THAT(WholeFlat(World(), density),
              testing::Pointwise(testing::DoubleNear(1e-14), expected));
  EXPECT_THAT(
      [&] { Kde(World(), queries_, references_, parameters, weighted_); },
      Refuses("query_weights"));
}

TEST_F(TwoSets, PairCountsAndCorrelation) {
  const PairParameters bins{{0, 3, 20}};
  const PairCounts pairs =
      CountPairs(World(), queries_, references_, bins, weighted_);
  EXPECT_THAT(Flat(pairs.counts), testing::ElementsAre(3, 3));
  EXPECT_THAT(Flat(pairs.weighted), testing::ElementsAre(530, 350));
  const Correlation correlation =
      Correlate(World(), queries_, references_, bins, weighted_);
  EXPECT_THAT(Flat(correlation.dd.weighted), testing::ElementsAre(0, 1000));
  EXPECT_THAT(Flat(correlation.dr.weighted), testing::ElementsAre(530, 350));
  EXPECT_THAT(Flat(correlation.rr.weighted), testing::ElementsAre(2, 15));
}

}  // namespace
}  // namespace copse::test
