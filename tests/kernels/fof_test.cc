#include "copse/kernels/fof.h"

#include <algorithm>
#include <cmath>

#include "copse/framework/checker/awkward_points.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

// Compares one coordinate of a centre, given the members' in order of their
// ids.
void ExpectCenter(double found, Eigen::ArrayXd places,
                  const Eigen::ArrayXd& masses, bool periodic) {
  const double anchor = places[0];
  places -= anchor;
  if (periodic) places -= places.round();
  if (masses.sum() == 0 ||
      (periodic && places.maxCoeff() - places.minCoeff() >= 0.5)) {
    EXPECT_THAT(found, testing::IsNan());
    return;
  }
  const double miss = anchor + (places * masses).sum() / masses.sum() - found;
  EXPECT_NEAR(periodic ? std::remainder(miss, 1) : miss, 0, 1e-12);
  EXPECT_TRUE(!periodic || (found >= 0 && found < 1));
}

TEST(Fof, EqualsBruteForceInEverySetting) {
  for (int seed = 0; seed < 80; ++seed) {
    SCOPED_TRACE(seed);
    RandomCase drawn(seed, {.two_sets = false});
    const FofParameters parameters{drawn.SomeDistance(0) / (1 + seed % 3),
                                   Draw(seed, 10, 1, 3)};
    const Eigen::VectorXd masses = drawn.Weights(drawn.points.rows());
    drawn.tree.SetColumn(kWeight, ShareOf(World(), masses));
    const auto lowest = LowestLinked(masses.size(), [&](auto i, auto j) {
      return drawn.distances(i, j) <= parameters.link_length;
    });
    std::vector<std::int64_t> labels = lowest;
    for (std::int64_t& label : labels) {
      if (std::ranges::count(lowest, label) < parameters.min_size) label = -1;
    }
    labels = Renumbered(labels);

    const FofGroups groups = Fof(drawn.tree, parameters, drawn.setting.run);
    ASSERT_EQ(WholeFlat(World(), groups.labels), labels);
    const auto sizes = Whole(World(), groups.sizes);
    const auto group_masses = Whole(World(), groups.masses);
    const auto centers = Whole(World(), groups.centers);
    ASSERT_EQ(sizes.size(), std::ranges::max(labels) + 1);
    std::vector<double> sides = drawn.space.sides();
    sides.resize(drawn.dimensions);
    for (int group = 0; group < sizes.size(); ++group) {
      std::vector<int> members;
      for (int i = 0; i < masses.size(); ++i) {
        if (labels[i] == group) members.push_back(i);
      }
      EXPECT_EQ(sizes[group], members.size());
      EXPECT_NEAR(group_masses[group], masses(members).sum(), 1e-11);
      for (int axis = 0; axis < drawn.dimensions; ++axis) {
        ExpectCenter(centers(group, axis), drawn.points(members, axis),
                     masses(members), sides[axis] > 0);
      }
    }
  }
}

TEST(Fof, AGroupAcrossTheEdgeOfTheBox) {
  const FofGroups groups =
      Fof(World(), ShareOf(World(), Line({9.8, 10.05, 0.3})), {0.3},
          {{Space::Periodic({10})}});
  EXPECT_THAT(WholeFlat(World(), groups.sizes), ElementsAre(3));
  EXPECT_THAT(WholeFlat(World(), groups.centers),
              ElementsAre(DoubleNear(0.05, 1e-12)));
}

TEST(Fof, AChainThatCrossesEveryRankAndThePeriodicEdge) {
  // Shuffled round a ring of 5,003 places, of which one is empty.
  Matrix<double> ring = Matrix<double>::Ones(5002, 2);
  for (int i = 0; i < ring.rows(); ++i)
    ring(i, 0) = (2500 + (i + 1) * 1234) % 5003;
  const Matrix<double> mine = ShareOf(World(), ring);
  const FofGroups closed = Fof(World(), mine, {1}, {{Space::Periodic({5003})}});
  EXPECT_THAT(WholeFlat(World(), closed.labels), Each(0));
  EXPECT_THAT(WholeFlat(World(), closed.centers),
              ElementsAre(testing::IsNan(), 1));
  EXPECT_THAT(WholeFlat(World(), Fof(World(), mine, {1}).sizes),
              testing::UnorderedElementsAre(2500, 2502));
}

TEST(Fof, AnyLinkLengthTakesNoLists) {
  const Matrix<double> points =
      ShareOf(World(), internal::AwkwardPoints(0, 200'000, 2));
  for (const double length : {0.1, 2.0}) {
    EXPECT_THAT(WholeFlat(World(), Fof(World(), points, {length}).sizes),
                ElementsAre(200'000));
  }
}

TEST(Fof, FewerPointsThanRanks) {
  EXPECT_EQ(Fof(World(), Line({}), {1}).sizes.size(), 0);
  EXPECT_THAT(WholeFlat(World(),
                        Fof(World(), ShareOf(World(), Line({3})), {1}).centers),
              ElementsAre(3));
  EXPECT_THAT(
      WholeFlat(World(),
                Fof(World(), ShareOf(World(), Line({9, 1, 2})), {1, 2}).labels),
      ElementsAre(-1, 0, 0));
}

}  // namespace
}  // namespace copse::test
