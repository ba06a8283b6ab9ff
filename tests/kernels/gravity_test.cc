#include "copse/kernels/gravity.h"

#include <cmath>
#include <numbers>

#include "copse/io/generate.h"
#include "copse/kernels/leapfrog.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

using testing::DoubleNear;

// For the first `count` bodies.
GravityField DirectSums(const Matrix<double>& bodies,
                        const Eigen::VectorXd& masses, double softening,
                        std::int64_t count) {
  GravityField field{Matrix<double>::Zero(count, bodies.cols()),
                     Eigen::VectorXd::Zero(count)};
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < bodies.rows(); ++j) {
      const double r = std::sqrt((bodies.row(j) - bodies.row(i)).squaredNorm() +
                                 softening * softening);
      if (i == j || r == 0) continue;
      field.potentials[i] -= masses[j] / r;
      field.accelerations.row(i) +=
          masses[j] / (r * r * r) * (bodies.row(j) - bodies.row(i));
    }
  }
  return field;
}

TEST(Gravity, ConvergesToTheDirectSumInEverySetting) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    RandomCase drawn(seed, {3, false, false});
    const Eigen::VectorXd masses = drawn.Weights(drawn.points.rows());
    drawn.tree.SetColumn(kWeight, ShareOf(World(), masses));
    const double softening = seed % 3 * 0.02;
    const GravityField right =
        DirectSums(drawn.points, masses, softening, masses.size());
    for (const auto& [theta, error] :
         {std::pair(0.0, 1e-12), std::pair(0.1, 2e-6)}) {
      const GravityField found =
          Gravity(drawn.tree, {softening, theta}, drawn.setting.run);
      EXPECT_TRUE(
          Whole(World(), found.potentials).isApprox(right.potentials, error));
      EXPECT_TRUE(Whole(World(), found.accelerations)
                      .isApprox(right.accelerations, 10 * error));
    }
  }
}

TEST(Gravity, ByDefault99PercentOfForcesAreWithinAThousandth) {
  constexpr int kChecked = 600;
  for (const char* sample : {"plummer:12000", "clustered:12000"}) {
    const Matrix<double> mine = Generate(World(), Sample::Parse(sample));
    const Matrix<double> bodies = Whole(World(), mine);
    const Matrix<double> right =
        DirectSums(bodies, Eigen::VectorXd::Ones(bodies.rows()), 0, kChecked)
            .accelerations;
    const Matrix<double> found =
        Whole(World(), Gravity(World(), mine, {}).accelerations);
    const Eigen::ArrayXd errors =
        (found.topRows(kChecked) - right).rowwise().norm().array() /
        right.rowwise().norm().array();
    EXPECT_LT((errors >= 1e-3).count(), kChecked / 100) << sample;
    EXPECT_GT(errors.maxCoeff(), 1e-6) << "no cell was taken whole";
  }
}

TEST(Gravity, NinetyNinePercentOfForcesAreWithinTheTolerance) {
  constexpr int kChecked = 500;
  for (const char* sample :
       {"plummer:8000", "clustered:8000", "uniform:8000:2"}) {
    const Matrix<double> bodies =
        Whole(World(), Generate(World(), Sample::Parse(sample)));
    const Matrix<double> mine = ShareOf(World(), bodies);
    const Eigen::VectorXd masses =
        Eigen::ArrayXd::LinSpaced(bodies.rows(), -3, 3).exp();
    const Matrix<double> right =
        DirectSums(bodies, masses, 1e-3, kChecked).accelerations;
    // One for each order, and the direct sum.
    for (const double tolerance : {2e-2, 1e-3, 1e-6, 0.0}) {
      SCOPED_TRACE(testing::Message() << sample << ", " << tolerance);
      const Matrix<double> found =
          Whole(World(), Gravity(World(), mine,
                                 {.softening = 1e-3, .tolerance = tolerance},
                                 {.weights = ShareOf(World(), masses)})
                             .accelerations);
      const Eigen::ArrayXd errors =
          (found.topRows(kChecked) - right).rowwise().norm().array() /
          right.rowwise().norm().array();
      EXPECT_LE((errors > tolerance + 1e-12).count(), kChecked / 100);
      EXPECT_GE(errors.maxCoeff(), tolerance / 30) << "it was needlessly exact";
    }
  }
}

TEST(Gravity, ATinyToleranceGivesTheDirectSumInEverySetting) {
  for (int seed = 0; seed < 15; ++seed) {
    SCOPED_TRACE(seed);
    RandomCase drawn(seed, {3, false, false});
    // Some masses are negative.
    const Eigen::VectorXd masses =
        drawn.Weights(drawn.points.rows()).array() - seed % 2 * 0.5;
    drawn.tree.SetColumn(kWeight, ShareOf(World(), masses));
    const double softening = seed % 3 * 0.02;
    const GravityField found =
        Gravity(drawn.tree, {.softening = softening, .tolerance = 1e-8},
                drawn.setting.run);
    EXPECT_TRUE(
        Whole(World(), found.accelerations)
            .isApprox(DirectSums(drawn.points, masses, softening, masses.size())
                          .accelerations,
                      1e-7));
  }
}

TEST(Gravity, ManyCoincidentBodiesBesideAVeryNearOne) {
  Matrix<double> bodies =
      Whole(World(), Generate(World(), Sample::Parse("plummer:4000")));
  bodies.topRows(1003).setZero();
  bodies.topRows(3).diagonal().setConstant(1e-30);
  const Matrix<double> right =
      DirectSums(bodies, Eigen::VectorXd::Ones(4000), 0, 10).accelerations;
  for (const GravityParameters& parameters :
       {GravityParameters(), {.tolerance = 1e-5}}) {
    const GravityField found =
        Gravity(World(), ShareOf(World(), bodies), parameters);
    EXPECT_TRUE(
        Whole(World(), found.accelerations).topRows(10).isApprox(right, 1e-9));
  }
}

TEST(Gravity, CoincidentBodies) {
  const Matrix<double> bodies = ShareOf(World(), Line({0, 0, 1}));
  EXPECT_THAT(
      WholeFlat(World(), Gravity(World(), bodies, {0.1}).accelerations),
      testing::Pointwise(DoubleNear(1e-5), {0.98519, 0.98519, -1.97037}));
  const GravityField bare = Gravity(World(), bodies, {});
  EXPECT_THAT(WholeFlat(World(), bare.accelerations),
              testing::Pointwise(DoubleNear(1e-14), {1, 1, -2}));
  EXPECT_THAT(WholeFlat(World(), bare.potentials),
              testing::Pointwise(DoubleNear(1e-14), {-1, -1, -2}));
  EXPECT_EQ(Gravity(World(), Line({}), {}).potentials.size(), 0);
}

TEST(Gravity, RefusesWhatItCannotDo) {
  EXPECT_THAT([] { Gravity(World(), Matrix<double>(0, 4), {}); },
              Refuses("up to 3"));
  EXPECT_THAT([] { Gravity(World(), Line({}), {}, {{Space::Periodic({1})}}); },
              Refuses("open space"));
  EXPECT_THAT([] { Gravity(World(), Line({}), {0, 1.5}); }, Refuses("theta"));
  EXPECT_THAT([] { Gravity(World(), Line({}), {.tolerance = 0.5}); },
              Refuses("tolerance"));
  EXPECT_THAT(
      [] {
        Leapfrog(World(), Line({1}), Line({}), {1, 0.1});
      },
      Refuses("a velocity"));
}

TEST(Leapfrog, KeepsThePlummerSpheresEnergyOver100Steps) {
  constexpr int kBodies = 1500;
  const Matrix<double> start =
      Generate(World(), {Sample::Kind::kPlummer, kBodies});
  // Even in a cube, with the model's variance at each radius: 1 / (6 sqrt(1 +
  // r^2)).
  Matrix<double> velocities =
      Generate(World(), {Sample::Kind::kUniform, kBodies, 3, 2}).array() - 0.5;
  velocities.array().colwise() *=
      (2 * (1 + start.rowwise().squaredNorm().array()).rsqrt()).sqrt();
  const Orbits orbits = Leapfrog(
      World(), start, velocities, {100, 0.02, {0.05}},
      {.weights = Eigen::VectorXd::Constant(start.rows(), 1.0 / kBodies)});
  ASSERT_EQ(orbits.energy.size(), 101);
  EXPECT_NEAR(orbits.energy[0], -0.147, 0.02);
  EXPECT_LT((orbits.energy.array() / orbits.energy[0] - 1).abs().maxCoeff(),
            1e-3);
  EXPECT_GT(
      AllReduce(World(), (orbits.positions - start).rowwise().norm().sum()),
      0.5 * kBodies);
}

TEST(Leapfrog, TakesABinaryHalfWayRound) {
  const Orbits orbits =
      Leapfrog(World(), ShareOf(World(), Matrix<double>{{1, 0}, {-1, 0}}),
               ShareOf(World(), Matrix<double>{{0, 0.5}, {0, -0.5}}),
               {60, 2 * std::numbers::pi / 60});
  EXPECT_THAT(WholeFlat(World(), orbits.positions),
              testing::Pointwise(DoubleNear(0.01), {-1, 0, 1, 0}));
}

}  // namespace
}  // namespace copse::test
