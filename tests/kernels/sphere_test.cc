#include <algorithm>
#include <cmath>
#include <numbers>

#include "copse/framework/checker/awkward_points.h"
#include "copse/kernels/dbscan.h"
#include "copse/kernels/fof.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/pairs.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

constexpr double kArcsecond = 1.0 / 3600;

KdTree OnSphere(const Matrix<double>& points) {
  return BuildTree(World(), ShareOf(World(), points), {Space::Sphere()});
}

TEST(Sphere, AgreesWithArcsAtThePolesTheDateLineAndEverywhere) {
  // The low corner and the extent of a patch.
  const std::vector<std::array<double, 4>> patches = {
      {-180, -90, 360, 180},
      {0, 90 - kArcsecond, 360, kArcsecond},
      {0, -90, 360, 2},
      {179.9, 40, 0.2, 0.2},
      {-2 * kArcsecond, 10, 4 * kArcsecond, 4 * kArcsecond}};
  for (int seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const auto& [lon, lat, width, height] = patches[seed % patches.size()];
    Matrix<double> points =
        internal::AwkwardPoints(std::uint64_t{5} * seed, 150, 2);
    points.col(0) = lon + points.col(0).array() * width -
                    (points.col(1).array() > 0.5).cast<double>() * 360;
    points.col(1) = lat + points.col(1).array() * height;
    const Matrix<double> arcs = AllDistances(points, points, Space::Sphere());
    const KdTree tree = setting.Build(points, Space::Sphere());

    const Neighbors nearest = Knn(tree, tree, {3}, setting.run);
    const auto ids = Whole(World(), nearest.indices);
    const auto found = Whole(World(), nearest.distances);
    for (int i = 0; i < points.rows(); ++i) {
      std::vector<double> row = Flat(arcs.row(i).eval());
      std::ranges::sort(row);
      EXPECT_NEAR(found(i, 2), row[3], 2e-13);
      EXPECT_NEAR(found(i, 2), arcs(i, ids(i, 2)), 2e-13);
    }
    EXPECT_EQ(
        WholeFlat(World(), RangeCounts(tree, tree, {.radius = found(0, 2)}))[0],
        3);
    EXPECT_EQ(
        WholeFlat(World(),
                  RangeCounts(tree, tree,
                              {.radius = std::nextafter(found(0, 2), 0)}))[0],
        2);

    const double radius = height / 3;
    const Eigen::VectorX<std::int64_t> counts =
        (arcs.array() <= radius).rowwise().count() - 1;
    EXPECT_EQ(WholeFlat(World(), RangeCounts(tree, tree, {.radius = radius},
                                             setting.run)),
              Flat(counts));
    EXPECT_THAT(
        Flat(CountPairs(tree, tree, {.edges = {0, radius, 181}}, setting.run)
                 .counts),
        ElementsAre(counts.sum() / 2, 150 * 149 / 2 - counts.sum() / 2));
  }
}

TEST(Sphere, APoleIsOnePlaceAndItsOppositeIs180DegreesAway) {
  const KdTree tree = OnSphere(Matrix<double>{{10, 90}, {200, 90}, {77, -90}});
  EXPECT_THAT(WholeFlat(World(), Knn(tree, tree, {1}).distances),
              ElementsAre(0, 0, 180));
  EXPECT_THAT(
      [] {
        OnSphere(Matrix<double>{{0, 0}, {0, 90.5}});
      },
      Refuses("latitude"));
}

// A density on the sphere is a sum of kernels of the arcs, over a constant.
TEST(Sphere, DensityIsOfTheArcsWithinItsTolerance) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const double extent = std::array{180.0, 30.0, 1e-3}[seed % 3];
    Matrix<double> points = internal::AwkwardPoints(seed, 200, 2) * extent;
    points.col(0) = 2 * points.col(0).array() + 180 - extent;
    points.col(1) = Min(90, 40 + extent) - points.col(1).array();
    const bool is_gaussian = seed % 2 == 0;
    const KdeParameters parameters{
        extent * Draw(seed, 0, 2, 150) / 100,
        is_gaussian ? KernelFunction::kGaussian : KernelFunction::kEpanechnikov,
        seed % 8 < 2 ? 0 : 0.01};
    const Eigen::ArrayXXd squares =
        (AllDistances(points, points, Space::Sphere()) / parameters.bandwidth)
            .array()
            .square();
    const Eigen::ArrayXd sums =
        is_gaussian ? (-squares / 2).exp().rowwise().mean().eval()
                    : (1 - squares).max(0).rowwise().mean().eval();
    const KdTree tree = setting.Build(points, Space::Sphere());
    const KdTree one = OnSphere(points.topRows(1));
    const double peak = WholeFlat(World(), Kde(one, one, parameters))[0];
    const Eigen::ArrayXd found =
        Whole(World(), Kde(tree, tree, parameters, setting.run));
    EXPECT_LE(((found - peak).exp() / sums - 1).abs().maxCoeff(),
              parameters.tolerance + 1e-8);
  }
}

TEST(Sphere, AWideDensityIsRightWhereABoxIsWiderThanTheSphere) {
  const KdTree tree = OnSphere(
      Matrix<double>{{0, -90}, {0, 90}, {180, 0}, {90, 0}, {270, 0}, {0, 0}});
  const KdTree one = OnSphere(Matrix<double>{{0, 0}});
  // Of the others, four are half a bandwidth away, and one is a whole one.
  for (const auto& [function, sum] :
       {std::pair(KernelFunction::kGaussian,
                  1 + 4 * std::exp(-0.125) + std::exp(-0.5)),
        {KernelFunction::kEpanechnikov, 1 + 4 * 0.75}}) {
    const KdeParameters parameters{180 + 1e-9, function, 0};
    const double peak = WholeFlat(World(), Kde(one, one, parameters))[0];
    EXPECT_THAT(WholeFlat(World(), Kde(tree, tree, parameters)),
                testing::Each(DoubleNear(peak + std::log(sum / 6), 1e-7)));
  }
}

TEST(Sphere, DensityIntegratesToOneOverTheSquareDegrees) {
  constexpr int kRings = 20'000;
  constexpr double kDegree = std::numbers::pi / 180;
  const KdTree pole = OnSphere(Matrix<double>{{0, 90}});
  for (const double bandwidth : {1e-3, 5.0, 100.0, 1e4}) {
    for (const auto function :
         {KernelFunction::kGaussian, KernelFunction::kEpanechnikov}) {
      const double step = Min(180, 10 * bandwidth) / kRings;
      const Eigen::ArrayXd arcs =
          Eigen::ArrayXd::LinSpaced(kRings, 0.5, kRings - 0.5) * step;
      Matrix<double> rings = Matrix<double>::Zero(kRings, 2);
      rings.col(1) = 90 - arcs;
      const Eigen::ArrayXd logs =
          Whole(World(), Kde(OnSphere(rings), pole, {bandwidth, function}));
      EXPECT_NEAR((logs.exp() * (arcs * kDegree).sin()).sum() * 360 * step, 1,
                  1e-5)
          << bandwidth;
    }
  }
}

TEST(Sphere, GroupsCrossTheDateLine) {
  const KdTree tree =
      OnSphere(Matrix<double>{{179.5, 0}, {20, 20}, {-179.5, 0}});
  const FofGroups groups = Fof(tree, {1.001});
  EXPECT_THAT(WholeFlat(World(), groups.labels), ElementsAre(0, 1, 0));
  EXPECT_THAT(WholeFlat(World(), groups.centers),
              testing::Pointwise(DoubleNear(1e-12), {180, 0, 20, 20}));
  EXPECT_THAT(WholeFlat(World(), Dbscan(tree, {1.001, 2}).labels),
              ElementsAre(0, -1, 0));
}

}  // namespace
}  // namespace copse::test
