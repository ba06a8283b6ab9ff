#include "copse/kernels/kde.h"

#include <cmath>
#include <numbers>

#include "copse/framework/checker/awkward_points.h"
#include "copse/io/generate.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

std::vector<double> DirectLogDensity(const Matrix<double>& distances,
                                     const Eigen::VectorXd& weights,
                                     int dimensions,
                                     const KdeParameters& parameters) {
  const double h = parameters.bandwidth;
  const double half = dimensions / 2.0;
  const bool gaussian = parameters.function == KernelFunction::kGaussian;
  const double peak = gaussian ? std::pow(2 * std::numbers::pi * h * h, -half)
                               : std::tgamma(half + 2) *
                                     std::pow(std::numbers::pi * h * h, -half);
  std::vector<double> found;
  for (int i = 0; i < distances.rows(); ++i) {
    Eigen::ArrayXd counted = weights;
    if (parameters.leave_one_out) counted[i] = 0;
    const Eigen::ArrayXd squares =
        (distances.row(i).transpose().array() / h).square();
    const double nearest =
        gaussian ? (counted > 0).select(squares, INFINITY).minCoeff() : 0;
    double sum = 0;
    for (int j = 0; j < squares.size(); ++j) {
      if (counted[j] == 0) continue;
      sum += counted[j] * (gaussian ? std::exp((nearest - squares[j]) / 2)
                                    : std::max(0.0, 1 - squares[j]));
    }
    found.push_back(std::log(peak * sum / counted.sum()) - nearest / 2);
  }
  return found;
}

void ExpectWithin(double tolerance, const Eigen::VectorXd& mine,
                  const std::vector<double>& right) {
  const std::vector<double> found = WholeFlat(World(), mine);
  for (std::size_t i = 0; i < right.size(); ++i) {
    if (found[i] == right[i]) continue;
    ASSERT_LE(std::abs(std::expm1(found[i] - right[i])),
              tolerance + 1e-11 + 1e-14 * std::abs(right[i]))
        << i;
  }
}

TEST(Kde, KeepsItsToleranceAtEveryPointInEverySetting) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    RandomCase drawn(seed, {.most_dimensions = 5});
    const KdeParameters parameters{
        std::pow(1.47, -Draw(seed, 10, -2, 14)) * 0.99,
        static_cast<KernelFunction>(Draw(seed, 11, 0, 2) / 2),
        std::array{0.0, 1e-6, 1e-3, 0.1}[Draw(seed, 12, 0, 3)],
        drawn.one_set && seed % 2 == 0};
    const Eigen::VectorXd weights =
        drawn.Weights(drawn.points.rows()).array().pow(1 + seed % 9);
    drawn.tree.SetColumn(kWeight, ShareOf(World(), weights));
    const Eigen::VectorXd found =
        Kde(drawn.query_tree, drawn.tree, parameters, drawn.setting.run);
    ExpectWithin(parameters.tolerance, found,
                 DirectLogDensity(drawn.distances, weights, drawn.dimensions,
                                  parameters));
  }
}

TEST(Kde, CountsEachPointOnceWhereTheWholeTreeIsSummarized) {
  const Matrix<double> points = internal::AwkwardPoints(0, 300, 3);
  const KdeParameters wide{100};
  ExpectWithin(wide.tolerance, Kde(World(), ShareOf(World(), points), wide),
               DirectLogDensity(AllDistances(points, points),
                                Eigen::VectorXd::Ones(300), 3, wide));
}

TEST(Kde, HasNoDefaultBandwidth) {
  const Matrix<double> mine = ShareOf(World(), Line({1, 2}));
  EXPECT_THAT([&] { Kde(World(), mine, {}); },
              Refuses("bandwidth is required"));
}

TEST(Kde, KeepsItsToleranceWhereMostNodesAreSummarized) {
  for (const int dimensions : {1, 2, 3}) {
    const Matrix<double> points =
        internal::AwkwardPoints(1, 20'000, dimensions).array() + 4e6;
    const Matrix<double> queries =
        internal::AwkwardPoints(0, 40, dimensions).array() * 3 + (4e6 - 1);
    const KdTree tree = BuildTree(World(), ShareOf(World(), points));
    const KdTree query_tree = BuildTree(World(), ShareOf(World(), queries));
    for (const auto function :
         {KernelFunction::kGaussian, KernelFunction::kEpanechnikov}) {
      const KdeParameters parameters{0.4, function};
      ExpectWithin(1e-3, Kde(query_tree, tree, parameters),
                   DirectLogDensity(AllDistances(queries, points),
                                    Eigen::VectorXd::Ones(points.rows()),
                                    dimensions, parameters));
    }
  }
}

// Most points are in a clump that is a few bandwidths wide, and the others are
// scattered so widely that each is alone.
Matrix<double> ClumpAndStrays(int seed, int dimensions) {
  Matrix<double> points = Whole(
      World(), Generate(World(), {Sample::Kind::kUniform, 30'000, dimensions,
                                  static_cast<std::uint64_t>(seed)}));
  for (int i = 0; i < points.rows(); ++i)
    points.row(i) *= i % 100 == 0 ? 60 : 0.3;
  return points;
}

TEST(Kde, KeepsItsToleranceOnAGrid) {
  constexpr int kChecked = 120;
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const int dimensions = 1 + seed % 3;
    // In the box, the clump lies across a side.
    const Space space = seed % 4 == 1 ? Space::Periodic({7}) : Space();
    const auto wrapped = [&](const Matrix<double>& places) -> Matrix<double> {
      if (space.sides().empty()) return places;
      return places.array() - 7 * (places.array() / 7).floor();
    };
    Matrix<double> points = ClumpAndStrays(seed, dimensions);
    points.col(0).array() += seed % 4 == 2 ? 4e5 : -0.15;
    points = wrapped(points);
    const Eigen::VectorXd weights =
        Eigen::ArrayXd::LinSpaced(points.rows(), 1, 0).pow(seed % 5);
    KdTree tree = BuildTree(World(), ShareOf(World(), points), {space});
    tree.SetColumn(kWeight, ShareOf(World(), weights));
    const KdeParameters parameters{
        .bandwidth = 0.1,
        .tolerance = std::array{1e-3, 1e-7, 0.5, 1e-5}[seed / 3],
        .leave_one_out = seed % 2 == 0};
    const auto direct = [&](const Matrix<double>& queries) {
      return DirectLogDensity(AllDistances(wrapped(queries), points, space),
                              weights, dimensions, parameters);
    };
    Statistics statistics;
    ExpectWithin(parameters.tolerance,
                 Kde(tree, tree, parameters, {.statistics = &statistics}),
                 direct(points.topRows(kChecked)));
    EXPECT_LT(AllReduce(World(), statistics.computed_pairs),
              2e3 * points.rows());
    if (parameters.leave_one_out) continue;
    // These lead from the clump far into its tail.
    Matrix<double> queries = points.topRows(kChecked);
    queries.col(0) += Eigen::VectorXd::LinSpaced(kChecked, 0, 2.5);
    ExpectWithin(parameters.tolerance,
                 PreparedKde(tree, parameters)
                     .Run(BuildQueries(tree, ShareOf(World(), queries))),
                 direct(queries));
  }
}

TEST(Kde, KeepsItsToleranceOnLattices) {
  constexpr int kChecked = 60;
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const int dimensions = 1 + seed % 3;
    // Clumps or a few repeated places, and some points far out in their tail.
    Matrix<double> points =
        internal::AwkwardPoints(seed % 2 == 0 ? 1 : 3, 150'000, dimensions);
    Matrix<double> queries = internal::AwkwardPoints(0, 3000, dimensions);
    const Eigen::VectorXd tail = Eigen::VectorXd::LinSpaced(10, 1.3, 5);
    const bool one_set = seed % 4 < 2;
    (one_set ? points : queries).col(0).head(tail.size()) = tail;
    points.array() += seed % 5 * 1e5;
    queries.array() += seed % 5 * 1e5;
    if (one_set) queries = points;
    const Eigen::VectorXd weights =
        Eigen::ArrayXd::LinSpaced(points.rows(), 1, 0).pow(seed % 5);
    KdTree tree = BuildTree(World(), ShareOf(World(), points));
    tree.SetColumn(kWeight, ShareOf(World(), weights));
    const KdeParameters parameters{
        .bandwidth = 0.5,
        .tolerance = std::array{1e-3, 1e-8, 0.5, 1e-5}[seed / 3],
        .leave_one_out = seed % 4 == 0};
    Statistics statistics;
    ExpectWithin(
        parameters.tolerance,
        Kde(one_set ? tree : BuildQueries(tree, ShareOf(World(), queries)),
            tree, parameters, {.statistics = &statistics}),
        DirectLogDensity(AllDistances(queries.topRows(kChecked).eval(), points),
                         weights, dimensions, parameters));
    // Only the blocks in the tail may meet the references.
    if (World().size() == 1 && seed != 5) {
      EXPECT_LT(statistics.computed_pairs + statistics.summarized_pairs,
                100.0 * points.rows());
    }
  }
}

TEST(Kde, KeepsItsToleranceInTheCornerOfAVastBox) {
  const Matrix<double> points = ClumpAndStrays(1, 2);
  const KdeParameters parameters{.bandwidth = 0.1};
  ExpectWithin(
      parameters.tolerance,
      Kde(World(), ShareOf(World(), points), parameters,
          {{Space::Periodic({1e14})}}),
      DirectLogDensity(AllDistances(points.topRows(50).eval(), points),
                       Eigen::VectorXd::Ones(points.rows()), 2, parameters));
}

TEST(Kde, UsesAGridInStandardizedSpace) {
  const Matrix<double> points = ClumpAndStrays(1, 2);
  const Matrix<double> given = points.array() * 250 + 1000;
  const Space space = Space().WithScales({1000, 1000}, {250, 250});
  const KdeParameters parameters{.bandwidth = 0.1, .tolerance = 1e-5};
  ExpectWithin(
      parameters.tolerance,
      Kde(World(), ShareOf(World(), given), parameters, {{space}}),
      DirectLogDensity(AllDistances(points.topRows(50).eval(), points),
                       Eigen::VectorXd::Ones(points.rows()), 2, parameters));
}

TEST(Kde, FarFromTheData) {
  Matrix<double> points = Matrix<double>::Zero(100, 1);
  points.bottomRows(50).fill(1);
  const KdTree tree = BuildTree(World(), ShareOf(World(), points));
  const KdTree queries = BuildTree(World(), ShareOf(World(), Line({3, 10})));
  EXPECT_THAT(
      WholeFlat(World(), Kde(queries, tree, {0.1})),
      ElementsAre(DoubleNear(-199.3095, 1e-4), DoubleNear(-4049.3095, 1e-4)));
  EXPECT_THAT(WholeFlat(World(), Kde(queries, tree,
                                     {0.1, KernelFunction::kEpanechnikov})),
              testing::Each(-INFINITY));
}

TEST(Kde, LeavesOutAPointThatHasNearlyAllTheWeight) {
  const KernelOptions options{.weights = ShareOf(World(), Line({1e30, 1}))};
  const double expected = -50 - std::log(2 * std::numbers::pi) / 2;
  const KdeParameters parameters{
      .bandwidth = 1, .tolerance = 0, .leave_one_out = true};
  EXPECT_THAT(WholeFlat(World(), Kde(World(), ShareOf(World(), Line({0, 10})),
                                     parameters, options)),
              testing::Each(DoubleNear(expected, 1e-12)));
  EXPECT_THAT(
      WholeFlat(World(), Kde(World(), ShareOf(World(), Line({7})), parameters)),
      ElementsAre(-INFINITY));
  EXPECT_EQ(Kde(World(), Line({}), parameters).size(), 0);
}

TEST(Kde, RefusesWhatHasNoDensity) {
  const auto with = [](const std::vector<double>& weights, double bandwidth) {
    return [=] {
      Kde(World(), ShareOf(World(), Line({0, 1})), {bandwidth},
          {.weights = ShareOf(World(), Line(weights))});
    };
  };
  EXPECT_THAT(with({1, -1}, 1), Refuses("weight of row 1 is -1"));
  EXPECT_THAT(with({0, 0}, 1), Refuses("all zero"));
  EXPECT_THAT(with({1, 1}, 0), Refuses("bandwidth"));
}

}  // namespace
}  // namespace copse::test
