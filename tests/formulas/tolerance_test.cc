// Sums within a tolerance, on sets so large that nodes are estimated.

#include <cmath>

#include "copse/formulas/internal/derivatives.h"
#include "copse/tests/formulas/random_formula.h"

namespace copse::test {
namespace {

// Returns the largest error as a share of what is allowed. The unpruned sums
// are compared with plain loops in random_test.cc.
double ShareOfTolerance(const FormulaCase& of, const Condition& test,
                        const std::vector<Formula>& values, double tolerance) {
  const PairSet unpruned =
      Over(of.queries.tree, of.references.tree,
           {.self_pairs = of.options.self_pairs, .prune = false})
          .Where(test);
  std::vector<Formula> both = values;
  for (const Formula& value : values) both.push_back(Abs(value));
  const Matrix<double> exact = unpruned.Sum(both);
  const Matrix<double> found =
      of.Pairs().Where(test).Sum(values, {.tolerance = tolerance});
  double worst = 0;
  for (int q = 0; q < found.rows(); ++q) {
    for (int i = 0; i < found.cols(); ++i) {
      const double mass = exact(q, found.cols() + i);
      if (std::isnan(mass) && !std::isnan(found(q, i))) worst = kInfinity;
      if (!(mass < 1e305) || found(q, i) == exact(q, i)) continue;
      const double share =
          std::abs(found(q, i) - exact(q, i)) / (tolerance * mass + 1e-300);
      worst = std::isnan(share) ? kInfinity : std::max(worst, share);
    }
  }
  return AllReduce(of.context(), worst, std::ranges::max);
}

TEST(Tolerance, HoldsForTheUsualKernels) {
  PairStatistics figures;
  double worst = 0;
  for (int seed = 0; seed < 14; ++seed) {
    FormulaCase of(seed, 1500, 3);
    of.options.statistics = &figures;
    const FormulaPair p(of.dimensions);
    const Formula r = p.distance / of.distances.maxCoeff();
    const Formula mass = p.reference[kMass];
    const Formula pull = mass / Pow(r * r + 1e-4, 1.5);
    const std::vector<std::vector<Formula>> sums = {
        {Exp(-r * r / 0.02)},
        {p.query[kMass] * mass * Exp(-5 * r) / r},
        {p.reference[kVelocity][1] / (r + 0.01)},
        {Exp(-r * r / (0.1 + mass))},
        {pull * p.offset(0), pull * p.offset(of.dimensions - 1), pull,
         -pull * r, pull * p.reference[0]},
        {Log(r + 1e-3), Cos(3 * r), Abs(r - 0.4)},
        {Select(p.query[kLabel] == p.reference[kLabel], 1 / (1 + r), -r)},
        {Exp(-Pow(p.offset(0) * 3, 2) - Abs(p.offset(of.dimensions - 1)))}};
    for (int i = 0; i < std::ssize(sums); ++i) {
      const double tolerance =
          std::array{0.1, 1e-2, 1e-3, 1e-5}[(seed + i) % 4];
      const double share = ShareOfTolerance(of, (seed + i) % 3 > 0 || r < 0.7,
                                            sums[i], tolerance);
      EXPECT_LE(share, 1) << "seed " << seed << ", sum " << i;
      worst = std::max(worst, share);
    }
  }
  EXPECT_GT(figures.summarized_pairs, figures.computed_pairs / 4);
  EXPECT_GT(worst, 0.05);
}

TEST(Tolerance, HoldsForRandomFormulas) {
  for (int seed = FirstSeed(15); seed < FirstSeed(15) + 15; ++seed) {
    const FormulaCase of(seed, 500, 3);
    for (int round = 0; round < 10; ++round) {
      RandomFormulas draw(of, 10 * seed + round);
      const RandomNumber value = draw.Number(1 + round % 3);
      EXPECT_LE(ShareOfTolerance(of, true, {value.formula},
                                 round % 2 == 0 ? 0.05 : 1e-4),
                1)
          << "seed " << seed << ", " << value.text;
    }
  }
}

// With no third derivative the estimate is exact, so any fault in the moments
// shows.
TEST(Tolerance, QuadraticsAreSummarizedExactly) {
  for (const int seed : {0, 1, 2, 3, 4, 5}) {
    FormulaCase of(seed, 2000, 3);
    const FormulaPair p(of.dimensions);
    const Formula square = p.distance.squared();
    const Formula speed = p.reference[kVelocity][1];
    PairStatistics figures;
    of.options.statistics = &figures;
    const Formula value = square * (square + p.offset(0) + speed) +
                          p.reference[0] * (speed + p.query[0]);
    EXPECT_LE(ShareOfTolerance(of, true, {p.reference[kMass] * value}, 1e-11),
              1)
        << seed;
    if (of.space.sides().empty()) {
      EXPECT_GT(figures.summarized_pairs, 0) << seed;
    }
  }
}

TEST(Tolerance, DerivativesAgreeWithDifferences) {
  const Formula x = FormulaPair(1).offset(0);
  const auto at = [&](const Formula& formula, double place) {
    return internal::Replace({formula},
                             [&](const Formula& part) {
                               return internal::AreSame(part, x)
                                          ? std::optional<Formula>(place)
                                          : std::nullopt;
                             })[0]
        ->number;
  };
  const Formula y = x * x / 2 + 0.1;
  int index = 0;
  for (const Formula& f : {x - y,
                           x * y,
                           x / y,
                           -y,
                           Abs(y - 1),
                           Abs(y),
                           Sqrt(y),
                           Min(x, y),
                           Max(x, y),
                           Exp(y),
                           Log(y),
                           Pow(y, x),
                           Pow(y, 1.3),
                           Sin(y),
                           Cos(y),
                           Tan(y),
                           Asin(y),
                           Acos(y),
                           Atan(y),
                           Select(x < y, x, y * y),
                           internal::Apply(internal::Operation::kArc, {y})}) {
    const double slope = (at(f, 0.7 + 1e-6) - at(f, 0.7 - 1e-6)) / 2e-6;
    EXPECT_NEAR(at(*internal::DerivativeOf(f, x, 4), 0.7) / slope, 4, 1e-6)
        << index++;
  }
}

TEST(Tolerance, HoldsWhereFactorsAreExtreme) {
  FormulaCase of(1, 1000, 3);
  const FormulaPair p(of.dimensions);
  const Formula square = p.distance.squared();
  const Formula own = (p.query[kMass] + 1) * 1e-170;
  const Formula other = (p.reference[kMass] + 1) * 1e-170;
  Formula shared = 1 / (1 + p.distance);
  for (int i = 0; i < 45; ++i) shared = 1.001 * shared * shared;
  int index = 0;
  for (const Formula& value :
       {Exp(-400 - square) / Exp(-400 - 2 * square) *
            (Exp(-400 - 3 * square) / Exp(-400 - 4 * square)),
        other * p.distance / own * other / own, own / (own + other),
        Exp(-square) / (p.distance / p.reference[kLabel]), shared}) {
    EXPECT_LE(ShareOfTolerance(of, true, {value}, 1e-4), 1) << index++;
  }
  const Formula zero_or_one = p.query[kLabel] > 0;
  const Eigen::VectorXd sums =
      of.Pairs().Sum(zero_or_one * (1e308 + square), {.tolerance = 0.1});
  EXPECT_THAT(WholeFlat(of.context(), sums),
              testing::AllOf(testing::Contains(0),
                             testing::Each(testing::AnyOf(0, kInfinity))));
  const Formula infinite = p.reference[kMass] * 0 + kInfinity;
  EXPECT_TRUE(std::isnan(of.Pairs().TotalSum(
      square / ((square + 1) / infinite) * 0, {.tolerance = 0.1})));
}

TEST(Tolerance, HoldsInAnyUnitOfLength) {
  FormulaCase of(1, 1000, 3);
  const KdTree tree = of.references.tree;
  for (const int exponent : {-400, -200, 200, 400}) {
    of.queries.tree = of.references.tree = tree.ScaledByPowerOfTwo(exponent);
    const double unit = std::ldexp(1, exponent);
    const Formula value =
        unit * unit *
        (1 / (FormulaPair(1).distance.squared() + unit * unit / 100));
    EXPECT_LE(ShareOfTolerance(of, true, {value}, 1e-3), 1) << exponent;
  }
}

}  // namespace
}  // namespace copse::test
