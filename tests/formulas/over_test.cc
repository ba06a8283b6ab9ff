// What random formulas do not reach: refusals, figures, and special inputs.

#include <cmath>
#include <limits>

#include "copse/tests/formulas/formula_case.h"

namespace copse::test {
namespace {

using Wholes = Eigen::VectorX<std::int64_t>;

KdTree TreeOf(const Matrix<double>& points) {
  return BuildTree(World(), ShareOf(World(), points));
}

// The points 0, 1, 2 and so on.
KdTree Ruler(int points) {
  return TreeOf(Eigen::VectorXd::LinSpaced(points, 0, points - 1));
}

const FormulaPair kPair(1);

TEST(Over, TotalsSeeBothOrdersAndHistogramsOne) {
  const KdTree tree = Ruler(100);
  const PairSet near = Over(tree, tree).Where(kPair.distance <= Radius(2));
  EXPECT_EQ(near.TotalCount(), 2 * (99 + 98));
  EXPECT_EQ(near.TotalSum(kPair.distance), 2 * (99 + 2 * 98));
  EXPECT_THAT(Flat(near.TotalSum([](const auto& p) {
                return std::array{p.offset(0), CountIf(p.distance < 2)};
              })),
              testing::ElementsAre(0, 2 * 99));
  EXPECT_THAT(Flat(near.Histogram(Axis(kPair.offset(0), {-9, 0, 2, 9})).counts),
              testing::ElementsAre(0, 99, 98));
  EXPECT_THAT(
      Flat(near.Histogram(Axis(kPair.distance, {-1, 0, 2, kInfinity})).counts),
      testing::ElementsAre(0, 99, 98));
}

TEST(Over, WholeAndHalfPowersAreRightToRounding) {
  const KdTree tree = TreeOf(Line({0, 1.7}));
  for (int halves = -34; halves <= 34; ++halves) {
    const double power = halves / 2.0;
    EXPECT_NEAR(Over(tree, tree).TotalSum(Pow(kPair.distance, power)) /
                    std::pow(1.7, power),
                2, 1e-14);
  }
}

TEST(Over, IntegersBeyondDoublesAreExact) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  const std::vector<std::int64_t> values = {
      kMost,     kMost - 1,       kMost - 1, -kMost, 1 - kMost, (1LL << 53) + 1,
      1LL << 53, (1LL << 60) - 1, 1LL << 60, 0,      -1};
  KdTree tree = Ruler(200);
  const Wholes labels = Wholes::NullaryExpr(
      200, [&](auto i) { return values[i / 5 % values.size()]; });
  tree.SetColumn(kLabel, ShareOf(World(), labels));
  const auto check = [&](const auto& test) {
    Wholes expected = Wholes::Zero(200);
    for (int q = 0; q < 200; ++q) {
      for (int r = 0; r < 200; ++r)
        expected[q] +=
            CountIf(test(static_cast<__int128_t>(labels[q]), labels[r]));
    }
    const auto pairs = Over(tree, tree, {.self_pairs = true});
    EXPECT_EQ(
        WholeFlat(
            World(),
            pairs.Where(test(kPair.query[kLabel], kPair.reference[kLabel]))
                .Count()),
        Flat(expected));
  };
  check([](const auto& a, const auto& b) { return a == b; });
  check([](const auto& a, const auto& b) { return a < b; });
  check([](const auto& a, const auto& b) { return a + (a < b) > b - 1; });
  check([](const auto& a, const auto& b) { return a + 1 == b; });
  check([](const auto& a, const auto& b) { return a - b >= 2; });
  check([](const auto& a, const auto& b) {
    return a == kMost - 1 || -b > kMost - 1;
  });
}

TEST(Over, SumsOfLargeIntegersAreExact) {
  KdTree tree = Ruler(2);
  tree.SetColumn(kLabel,
                 Wholes::Constant(tree.given_points(), (1LL << 52) - 1));
  const Formula a = kPair.query[kLabel];
  const Formula b = kPair.reference[kLabel];
  EXPECT_EQ(
      Over(tree, tree).Where(Abs(-a - b - a) < a + b + a + 1).TotalCount(), 2);
  EXPECT_EQ(Over(tree, tree).Where(kPair.distance < SIZE_MAX).TotalCount(), 2);
}

TEST(Over, LambdasMayBeWrittenInTheUsualWays) {
  KdTree tree = Ruler(2);
  constexpr Column<"features", std::vector<double>> kFeatures;
  tree.SetColumn(kFeatures,
                 Matrix<double>::Constant(tree.given_points(), 5, 7));
  const auto values = [kFeatures, calls = 0](const auto& p) mutable {
    auto scaled = p.distance;
    scaled /= 0.5;
    auto is_near = p.distance < 5;
    is_near &= p.distance > 0;
    const auto features = p.reference[kFeatures];
    return std::array{p.distance, scaled.squared(), is_near * 3,
                      +InverseSqrt(4 * p.distance), features[4] * ++calls};
  };
  EXPECT_THAT(Flat(Over(tree, tree).TotalSum(values)),
              testing::ElementsAre(2, 8, 6, 1, 14));
}

TEST(Over, EmptySetsGiveEmptyResults) {
  KdTree none = TreeOf(Matrix<double>(0, 1));
  none.SetColumn(kMass, Eigen::VectorXd(0));
  const KdTree some = Ruler(10);
  const Formula value = kPair.reference[kMass] / kPair.distance;
  EXPECT_EQ(Over(some, none).TotalSum(value, {.tolerance = 0.1}), 0);
  EXPECT_EQ(Over(none, none).Sum(value).size(), 0);
  EXPECT_EQ(Over(none, none).Where(value < 1).Link().size(), 0);
  EXPECT_THAT(Flat(Over(some, none).Largest(1, value).distances),
              testing::Each(-kInfinity));
  EXPECT_EQ(
      Over(none, some).Histogram(Axis(kPair.offset(0), {0, 1})).counts.sum(),
      0);
}

// It also needs more values at once than there are registers.
TEST(Over, LongFormulasOverflowNoStack) {
  const KdTree tree = Ruler(3);
  Formula chain = kPair.distance;
  for (int i = 0; i < 30'000; ++i) chain = chain + 1;
  EXPECT_EQ(Over(tree, tree).Where(chain > 30'001).TotalCount(), 2);
  Formula nested = 0;
  for (int i = 1; i <= 40; ++i)
    nested = Select(kPair.distance * i > 30, -nested, nested) +
             CountIf(kPair.offset(0) * i < 9);
  EXPECT_EQ(Over(tree, tree).List(nested).values,
            Over(tree, tree, {.machine_code = false}).List(nested).values);
  for (int i = 0; i < 100'000; ++i) chain = chain + 1;
  EXPECT_THAT([&] { Over(tree, tree).Sum(chain); },
              Refuses("the limit is 100000"));
}

TEST(Over, RefusesWhatTheTreesLackAndCanBeUsedAgain) {
  KdTree tree = Ruler(10);
  const PairSet early = Over(tree, tree);
  tree.SetColumn("velocity", Matrix<double>::Ones(tree.given_points(), 2));
  const PairSet pairs = Over(tree, tree);
  EXPECT_THAT([&] { early.Sum(kPair.query[kVelocity][0]); },
              Refuses("column 'velocity' of the queries"));
  EXPECT_THAT([&] { pairs.Sum(kPair.reference["velocity"]); },
              Refuses("has 2 numbers for each point"));
  EXPECT_THAT([&] { pairs.Sum(kPair.reference.column("velocity", 2)); },
              Refuses("reads number 2"));
  EXPECT_THAT([&] { pairs.Sum(kPair.offset(1)); }, Refuses("reads axis 1"));
  EXPECT_THAT([&] { pairs.Sum(kPair.query[-1]); }, Refuses("reads axis -1"));
  EXPECT_THAT([&] { pairs.Sum(1, {.tolerance = -1}); },
              Refuses("tolerance must be"));
  EXPECT_THAT([&] { pairs.Sum(std::vector<Formula>()); },
              Refuses("at least one component"));
  EXPECT_THAT([&] { pairs.Smallest(0, 1); }, Refuses("k must be"));
  EXPECT_THAT([&] { pairs.Histogram(Axis(1, {2, 1})); }, Refuses("must rise"));
  EXPECT_THAT(
      [&] {
        pairs.Histogram(std::vector(9, Axis(1, {0, 1})));
      },
      Refuses("1 to 8 axes"));
  EXPECT_THAT([&] { Over(tree, Ruler(10)).Link(); }, Refuses("one tree twice"));
  EXPECT_THAT([&] { Over(tree, TreeOf(Matrix<double>::Ones(3, 2))).Count(); },
              Refuses("have 1 coordinates"));
  if (World().size() > 1) {
    const int rank = World().rank();
    const KdTree other = Ruler(10);
    EXPECT_THAT(
        [&] {
          Over(tree, rank > 0 ? tree : other)
              .Histogram(Axis(kPair.offset(0), {0, 1}));
        },
        Refuses("references = tree"));
    EXPECT_THAT([&] { pairs.Where(kPair.distance < rank).Count(); },
                Refuses("formulas"));
    EXPECT_THAT([&] { pairs.Sum(1, {.tolerance = rank * 0.1}); },
                Refuses("tolerance"));
    EXPECT_THAT([&] { pairs.Smallest(rank, 1); }, Refuses("k = "));
  }
  EXPECT_EQ(pairs.TotalSum(kPair.reference[kVelocity][1]), 90);
}

// The share of the pairs that a reduction computes.
double ComputedBy(const KdTree& tree,
                  const std::function<void(const PairSet&)>& reduce) {
  PairStatistics figures;
  reduce(Over(tree, tree, {.statistics = &figures}));
  return figures.computed_pairs /
         (figures.pruned_pairs + figures.summarized_pairs +
          figures.computed_pairs);
}

TEST(Over, FiguresAccountForEveryPair) {
  const KdTree tree = Ruler(5000);
  PairStatistics figures;
  const std::int64_t count = Over(tree, tree, {.statistics = &figures})
                                 .Where(kPair.distance < 1000)
                                 .TotalCount();
  EXPECT_EQ(
      figures.pruned_pairs + figures.summarized_pairs + figures.computed_pairs,
      5000 * 4999);
  EXPECT_LE(figures.summarized_pairs, count);
  EXPECT_GE(figures.summarized_pairs + figures.computed_pairs, count);
  EXPECT_LT(figures.computed_pairs, count / 10);
  figures = {};
  Over(tree, tree, {.prune = false, .statistics = &figures})
      .Histogram(Axis(kPair.distance, {0, 1}));
  EXPECT_EQ(figures.computed_pairs, 5000 * 4999 / 2);
  EXPECT_EQ(figures.pruned_pairs + figures.summarized_pairs, 0);
}

TEST(Over, SomeMissingValuesSpoilNoPruning) {
  KdTree tree = Ruler(10'000);
  tree.SetOwnedValues(kMass, tree.owned_ids().unaryExpr([](auto id) {
    return id % 3 == 0 ? std::nan("") : 2;
  }));
  const Formula own = kPair.query[kMass];
  const Formula other = kPair.reference[kMass];
  EXPECT_LT(ComputedBy(tree,
                       [&](auto& pairs) {
                         pairs.Where(kPair.distance < own + other).Count();
                       }),
            0.02);
  EXPECT_LT(
      ComputedBy(tree,
                 [&](auto& pairs) { pairs.Smallest(2, kPair.distance / own); }),
      0.02);
  EXPECT_LT(ComputedBy(tree,
                       [&](auto& pairs) {
                         pairs.Sum(Max(other - kPair.distance, 0));
                       }),
            0.02);
}

TEST(Over, ValuesThatEndAtADistanceArePrunedThere) {
  const KdTree tree = Ruler(10'000);
  const Formula d = kPair.distance;
  EXPECT_LT(ComputedBy(tree,
                       [&](auto& pairs) {
                         pairs.Where(d > 0).Sum(Max(3 - d, 0) / d);
                       }),
            0.02);
  EXPECT_LT(ComputedBy(tree,
                       [&](auto& pairs) {
                         pairs.Sum(Select(d > 0, Exp(-d * d) / d, 0));
                       }),
            0.02);
  EXPECT_LT(
      ComputedBy(tree, [&](auto& pairs) { pairs.Smallest(9, -Sqrt(3 - d)); }),
      0.02);
}

TEST(Over, DuplicatesAreNotComputedPairByPair) {
  const KdTree tree = TreeOf(
      Eigen::VectorXd::LinSpaced(10'000, 0, 2).array().round().matrix().eval());
  const Formula wave = Exp(Cos(kPair.distance));
  EXPECT_LT(ComputedBy(tree, [&](auto& pairs) { pairs.Largest(2, wave); }),
            0.05);
  EXPECT_LT(ComputedBy(tree, [&](auto& pairs) { pairs.Sum(wave); }), 0.05);
  EXPECT_LT(ComputedBy(tree,
                       [&](auto& pairs) {
                         pairs.Histogram(Axis(wave, {0, 1, 3}), wave);
                       }),
            0.05);
}

TEST(Over, ALongRunThatPrunesLittleSaysWhyOnce) {
  const KdTree tree = Ruler(3000);
  const auto note_of = [&](double seconds, const Condition& test) {
    testing::internal::CaptureStderr();
    Over(tree, tree,
         {.explain_after_seconds = seconds,
          .run = {.scheduler = Scheduler::kStatic}})
        .Where(test)
        .Sum(1 / kPair.distance);
    return testing::internal::GetCapturedStderr();
  };
  const std::string with_no_condition = note_of(0, true);
  const std::string with_a_loose_one = note_of(0, Sin(kPair.distance) > 0);
  EXPECT_EQ(note_of(0, kPair.distance < 5), "");
  EXPECT_EQ(note_of(1000, true), "");
  if (World().rank() > 0) {
    EXPECT_EQ(with_no_condition, "");
    return;
  }
  EXPECT_THAT(
      with_no_condition,
      testing::MatchesRegex(
          "copse: note: [^\n]*100%[^\n]*No condition[^\n]*tolerance[^\n]*\n"));
  EXPECT_THAT(with_a_loose_one,
              testing::HasSubstr("cannot rule out whole nodes"));
}

}  // namespace
}  // namespace copse::test
