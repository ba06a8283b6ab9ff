// Normals and outliers.

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>

#include "copse/kernels/normals.h"
#include "copse/kernels/outliers.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

// The others, nearest first and ties to the lower id.
std::vector<int> OthersInOrder(const Matrix<double>& distances, int point) {
  std::vector<int> others(distances.cols());
  std::iota(others.begin(), others.end(), 0);
  others.erase(others.begin() + point);
  std::ranges::stable_sort(others, {},
                           [&](int j) { return distances(point, j); });
  return others;
}

TEST(Normals, EqualBruteForceInEverySetting) {
  int planes = 0;
  int lines = 0;
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed, {3, false, false, 3});
    NormalParameters parameters{.k = Draw(seed, 10, 2, 12)};
    if (seed % 2 == 0) parameters = {.radius = drawn.SomeDistance(0)};
    if (seed % 3 == 0) parameters.viewpoint = {0.3, -2, 0.4};
    const SurfaceNormals found =
        Normals(drawn.tree, parameters, drawn.setting.run);
    const Matrix<double> normals = Whole(World(), found.normals);
    const Matrix<double> eigenvalues = Whole(World(), found.eigenvalues);
    const Eigen::VectorXd curvature = Whole(World(), found.curvature);
    for (int i = 0; i < normals.rows(); ++i) {
      std::vector<int> near = OthersInOrder(drawn.distances, i);
      if (parameters.k) near.resize(*parameters.k);
      std::erase_if(near, [&](int j) {
        return drawn.distances(i, j) > parameters.radius.value_or(9);
      });
      near.push_back(i);
      Matrix<double> patch =
          drawn.points(near, Eigen::all).rowwise() - drawn.points.row(i);
      patch = (patch.rowwise() - patch.colwise().mean()).eval();
      const Eigen::Matrix3d covariance =
          patch.transpose() * patch / patch.rows();
      const Eigen::Vector3d spreads =
          covariance.selfadjointView<Eigen::Lower>().eigenvalues();
      if (!(spreads[1] > 1e-12 * spreads[2])) {
        EXPECT_TRUE(normals.row(i).array().isNaN().all() &&
                    std::isnan(curvature[i]))
            << i;
        ++lines;
        continue;
      }
      ++planes;
      const Eigen::Vector3d normal = normals.row(i);
      const Eigen::Vector3d towards =
          parameters.viewpoint
              ? Eigen::Vector3d(Eigen::RowVector3d(0.3, -2, 0.4) -
                                drawn.points.row(i))
              : Eigen::Vector3d::UnitZ();
      EXPECT_LT((eigenvalues.row(i).transpose() - spreads).norm(),
                1e-11 * spreads[2]);
      EXPECT_LT((covariance * normal - spreads[0] * normal).norm(),
                1e-9 * spreads[2]);
      EXPECT_NEAR(normal.norm(), 1, 1e-14);
      EXPECT_GE(normal.dot(towards), 0);
      EXPECT_NEAR(curvature[i], spreads[0] / spreads.sum(), 1e-11);
    }
  }
  EXPECT_GT(planes, 1000);
  EXPECT_GT(lines, 100);
}

TEST(Normals, AWallFacesOneWayInAnyUnitAndAcrossABox) {
  Matrix<double> wall(64, 3);
  for (int i = 0; i < 64; ++i) wall.row(i) << 3, i % 8, std::floor(i / 8.0);
  for (const double unit : {1e-200, 1.0, 1e140}) {
    const SurfaceNormals found =
        Normals(World(), ShareOf(World(), Matrix<double>(wall * unit)), {8},
                {{Space::Periodic({8 * unit})}});
    for (int i = 0; i < found.normals.rows(); ++i) {
      EXPECT_EQ(found.normals.row(i), Eigen::RowVector3d(1, 0, 0));
      EXPECT_NEAR(found.eigenvalues(i, 2), unit * unit * 2 / 3,
                  unit * unit * 1e-12);
    }
  }
  const Matrix<double> share = ShareOf(World(), wall);
  EXPECT_THAT([&] { Normals(World(), share, {}); },
              Refuses("either k or a radius"));
  EXPECT_THAT([&] { Normals(World(), share, {64}); },
              Refuses("only 63 others"));
  EXPECT_THAT([&] { Normals(World(), share.leftCols(2), {5}); },
              Refuses("three dimensions"));
}

TEST(Outliers, EqualBruteForceInEverySetting) {
  std::int64_t flagged = 0;
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed, {.two_sets = false, .metrics = true});
    const int k = Draw(seed, 10, 1, 12);
    const auto count = static_cast<int>(drawn.points.rows());
    std::vector<std::vector<int>> near;
    Eigen::ArrayXd means(count);
    Eigen::ArrayXd last(count);
    for (int i = 0; i < count; ++i) {
      near.emplace_back(OthersInOrder(drawn.distances, i)).resize(k);
      means[i] = drawn.distances(i, near[i]).mean();
      last[i] = drawn.distances(i, near[i].back());
    }
    Eigen::ArrayXd densities(count);
    Eigen::ArrayXd factors(count);
    for (int i = 0; i < count; ++i)
      densities[i] =
          1 / (last(near[i])
                   .max(drawn.distances(i, near[i]).transpose().array())
                   .mean() +
               1e-10);
    for (int i = 0; i < count; ++i)
      factors[i] = densities(near[i]).mean() / densities[i];

    const bool is_statistical = seed % 2 == 0;
    const KdTree tree = seed % 3 == 0 ? drawn.tree.InTreeOrder() : drawn.tree;
    const OutlierResults found = Outliers(
        tree, {k, static_cast<OutlierMethod>(seed % 2)}, drawn.setting.run);
    Eigen::ArrayXd expected = is_statistical ? means : factors;
    if (tree.in_tree_order())
      expected = expected(AllGather(World(), tree.owned_ids())).eval();
    const Eigen::ArrayXd scores = Whole(World(), found.scores);
    const double deviation =
        std::sqrt((means - means.mean()).square().sum() / (count - 1));
    EXPECT_TRUE(((scores - expected).abs() <= 1e-13 * expected).all());
    EXPECT_NEAR(found.cutoff,
                is_statistical ? means.mean() + 2 * deviation : 1.5, 1e-13);
    EXPECT_EQ(Whole(World(), found.outlier),
              (scores > found.cutoff).cast<std::int64_t>().matrix());
    flagged += AllReduce(World(), found.outlier.sum());
  }
  EXPECT_GT(flagged, 50);
}

TEST(Outliers, EqualScoresAreNoOutliers) {
  const OutlierResults found =
      Outliers(World(), ShareOf(World(), Line({0, 0.1, 0, 0.1})), {3, {}, 0});
  EXPECT_TRUE(found.outlier.isZero());
  EXPECT_EQ(found.cutoff, 0.2 / 3);
  EXPECT_EQ(Outliers(World(), Line({}), {}).scores.size(), 0);
}

}  // namespace
}  // namespace copse::test
