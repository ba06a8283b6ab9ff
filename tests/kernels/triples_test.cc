#include "copse/kernels/triples.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

Matrix<double> TriplesByBruteForce(const RandomCase& drawn,
                                   const Eigen::VectorXd& weights,
                                   const TripleParameters& parameters) {
  const auto& [edges, max_l] = parameters;
  const std::int64_t bins = std::ssize(edges) - 1;
  const std::vector<double>& sides = drawn.space.sides();
  Matrix<double> sums = Matrix<double>::Zero(max_l + 1, bins * bins);
  struct Neighbor {
    std::int64_t bin;
    double weight;
    bool has_angle;
    std::array<double, 3> direction;
  };
  for (int i = 0; i < weights.size(); ++i) {
    std::vector<Neighbor> near;
    for (int j = 0; j < weights.size(); ++j) {
      const double distance = drawn.distances(i, j);
      const auto bin =
          std::ranges::upper_bound(edges, distance) - edges.begin() - 1;
      if (j == i || bin < 0 || bin >= bins) continue;
      near.push_back({bin, weights[j], distance > 0, {}});
      for (int axis = 0; axis < 3; ++axis) {
        const double side = sides.empty() ? 0 : sides[axis % sides.size()];
        const double offset = drawn.points(j, axis) - drawn.points(i, axis);
        near.back().direction[axis] =
            (side > 0 ? std::remainder(offset, side) : offset) / distance;
      }
    }
    for (const Neighbor& j : near) {
      for (const Neighbor& k : near) {
        if (&j == &k) continue;
        double cosine = 0;
        for (int axis = 0; axis < 3; ++axis)
          cosine += j.direction[axis] * k.direction[axis];
        double before = 0;
        double legendre = 1;
        for (int l = 0; l <= (j.has_angle && k.has_angle ? max_l : 0); ++l) {
          sums(l, j.bin * bins + k.bin) +=
              weights[i] * j.weight * k.weight * legendre;
          before = std::exchange(
              legendre,
              ((2 * l + 1) * cosine * legendre - l * before) / (l + 1));
        }
      }
    }
  }
  return sums;
}

TEST(Triples, EqualBruteForceInEverySetting) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    RandomCase drawn(
        seed, {.most_dimensions = 3, .two_sets = false, .least_dimensions = 3});
    TripleParameters parameters{{seed % 3 == 0 ? 0.01 : 0},
                                seed == 5 ? kMaxTripleOrder : seed % 7};
    const int bins = seed == 4 ? 60 : 1 + seed % 5;
    for (int bin = 1; bin <= bins; ++bin)
      parameters.edges.push_back(0.02 + 0.23 * bin / bins);
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(drawn.points.rows());
    if (seed % 2 == 0) {
      weights = drawn.Weights(weights.size()).array() - 0.3;
      drawn.tree.SetColumn(kWeight, ShareOf(drawn.setting.context, weights));
    }
    const Matrix<double> expected =
        TriplesByBruteForce(drawn, weights, parameters);
    const Matrix<double> found =
        TripleMultipoles(drawn.tree, parameters, drawn.setting.run);
    EXPECT_LT((found - expected).cwiseAbs().maxCoeff(),
              1e-11 * (1 + expected.cwiseAbs().maxCoeff()));
  }
}

// On a line, P_l is 1 for two neighbours on one side, and (-1)^l otherwise. The
// sizes are such that a query's queue is nearly full, full, or emptied often.
TEST(Triples, AreKnownForPointsOnALine) {
  for (const int size : {64, 65, 66, 200}) {
    Matrix<double> points(size, 3);
    double on_one_side = 0;
    double on_both = 0;
    for (int before = 0; before < size; ++before) {
      const int after = size - 1 - before;
      points.row(before) << before, 2 * before, -2 * before;
      on_one_side += before * (before - 1) + after * (after - 1);
      on_both += 2 * before * after;
    }
    for (const int max_l : {7, 8, 9, 10, 11}) {
      const Matrix<double> found = TripleMultipoles(
          World(), ShareOf(World(), points), {{0, 1000}, max_l});
      for (int l = 0; l <= max_l; ++l) {
        EXPECT_NEAR(found(l, 0),
                    on_one_side + (l % 2 == 0 ? on_both : -on_both),
                    1e-11 * on_one_side);
      }
    }
  }
}

TEST(Triples, TwoPointsHaveExactlyNone) {
  const Matrix<double> points{{0.1, 0.2, 0.3}, {0.7, 0.1, 0.9}};
  EXPECT_THAT(
      Flat(TripleMultipoles(World(), ShareOf(World(), points), {{0, 2}, 5})),
      testing::Each(0));
}

TEST(Triples, RefuseWhatTheyCannotSum) {
  const Matrix<double> points =
      ShareOf(World(), Matrix<double>::Identity(3, 3).eval());
  EXPECT_THAT(
      [&] {
        TripleMultipoles(World(), points, {{0, 2}, -1});
      },
      Refuses("max_l"));
  EXPECT_THAT(
      [&] {
        TripleMultipoles(World(), points.leftCols(2), {{0, 2}});
      },
      Refuses("three dimensions"));
  for (const double weight : {1e-120, 1e120}) {
    const KernelOptions options{
        .weights = Eigen::VectorXd::Constant(points.rows(), weight)};
    EXPECT_THAT(
        [&] {
          TripleMultipoles(World(), points, {{0, 2}}, options);
        },
        Refuses("range of doubles"));
  }
}

}  // namespace
}  // namespace copse::test
