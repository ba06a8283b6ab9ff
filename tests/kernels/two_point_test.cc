// Bins along a line of sight, regions, and the jackknife.

#include <algorithm>
#include <cmath>

#include "copse/framework/rows.h"
#include "copse/kernels/correlation.h"
#include "copse/kernels/internal/pair_counting.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using Labels = Eigen::VectorX<std::int64_t>;

constexpr int kLatticeSide = 12;

// Points of a small lattice, so that many pairs are on an edge, along the line
// of sight, in one place, or on either side of the origin.
struct LatticeSet {
  LatticeSet(int seed, int size, int lowest, int regions)
      : points(size, 3), weights(size), labels(size) {
    for (int i = 0; i < size; ++i) {
      for (int axis = 0; axis < 3; ++axis)
        points(i, axis) =
            lowest + Draw(seed, 10 * i + axis, 0, kLatticeSide - 1);
      weights[i] = Draw(seed, 10 * i + 3, 1, 2000) / 1000.0;
      // Slabs, or else scattered.
      labels[i] = seed % 3 > 0 ? (std::lround(points(i, 0)) - lowest) *
                                     regions / kLatticeSide
                               : Draw(seed, 10 * i + 4, 0, regions - 1);
    }
  }

  LatticeSet Without(std::int64_t region) const {
    std::vector<int> kept;
    for (int i = 0; i < labels.size(); ++i) {
      if (labels[i] != region) kept.push_back(i);
    }
    LatticeSet rest = *this;
    rest.points = points(kept, Eigen::all);
    rest.weights = weights(kept);
    rest.labels = labels(kept);
    return rest;
  }

  KdTree Tree(const Setting& setting, const Space& space,
              bool is_weighted) const {
    KdTree tree = setting.Build(points, space);
    if (is_weighted) tree.SetColumn(kWeight, ShareOf(setting.context, weights));
    tree.SetColumn(kRegion, ShareOf(setting.context, labels));
    return tree;
  }

  Matrix<double> points;
  Eigen::VectorXd weights;
  Labels labels;
};

// The bin of a pair, or -1, in the exact arithmetic of integers. Edges are
// whole.
int BinOfLatticePair(const double* from, const double* to, bool in_box,
                     const PairParameters& bins) {
  std::int64_t squared = 0;
  std::int64_t product = 0;
  std::int64_t sight = 0;
  for (int axis = 0; axis < 3; ++axis) {
    std::int64_t offset = std::lround(to[axis] - from[axis]);
    if (in_box)
      offset = std::min(std::abs(offset), kLatticeSide - std::abs(offset));
    const std::int64_t along =
        bins.line_of_sight == LineOfSight::kMidpoint
            ? std::lround(to[axis] + from[axis])
            : static_cast<int>(axis + 1 ==
                               static_cast<int>(bins.line_of_sight));
    squared += offset * offset;
    product += offset * along;
    sight += along * along;
  }
  // The square of pi is `pi` over `sight`.
  const std::int64_t pi = sight == 0 ? squared : product * product;
  sight = std::max<std::int64_t>(sight, 1);
  const auto bin_of = [&](const std::vector<double>& edges,
                          std::int64_t square) {
    const auto reached = std::ranges::count_if(edges, [&](double edge) {
      return std::lround(edge * edge) * sight <= square;
    });
    return static_cast<int>(reached < std::ssize(edges) ? reached - 1 : -1);
  };
  const int row =
      bin_of(bins.edges, squared * sight - (bins.pi_edges.empty() ? 0 : pi));
  const int columns = static_cast<int>(internal::SecondBins(bins));
  int column = bins.pi_edges.empty() ? 0 : bin_of(bins.pi_edges, pi);
  for (std::int64_t edge = 1; edge < bins.mu_bins && squared > 0; ++edge)
    column += static_cast<int>(edge * edge * squared * sight <=
                               pi * columns * columns);
  return row < 0 || column < 0 ? -1 : row * columns + column;
}

PairParameters DrawnBins(int seed, bool in_box) {
  PairParameters bins{seed % 2 == 0
                          ? std::vector{0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0}
                          : std::vector{1.0, 2.0, 5.0}};
  const int kind = Draw(seed, 1, 0, 4);
  if (kind == 0) return bins;
  if (kind <= 2)
    bins.pi_edges = kind == 1 ? std::vector{0.0, 2.0, 4.0, 6.0}
                              : std::vector{1.0, 3.0, 4.0};
  if (kind > 2) bins.mu_bins = kind == 3 ? 10 : Draw(seed, 2, 1, 200);
  bins.line_of_sight =
      static_cast<LineOfSight>(std::min(Draw(seed, 3, 1, in_box ? 3 : 8), 4));
  return bins;
}

auto IsNear(const auto& expected) {
  return testing::Pointwise(testing::NanSensitiveDoubleNear(1e-8),
                            Flat(expected));
}

TEST(TwoPoint, CountsByRegionEqualExactArithmetic) {
  for (int seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const bool in_box = Draw(seed, 4, 0, 2) == 0;
    const bool is_weighted = Draw(seed, 5, 0, 1) == 0;
    const bool one_set = Draw(seed, 6, 0, 2) > 0;
    const int regions = Draw(seed, 7, 2, 40);
    const Space space = in_box ? Space::Periodic({kLatticeSide}) : Space();
    const int lowest = in_box ? 0 : seed % 4 == 0 ? 30 : -kLatticeSide / 2;
    const PairParameters bins = DrawnBins(seed, in_box);
    const LatticeSet first(seed, 250, lowest, regions);
    const LatticeSet second =
        one_set ? first : LatticeSet(seed + 300, 150, lowest, regions);

    const std::int64_t size =
        (std::ssize(bins.edges) - 1) * internal::SecondBins(bins);
    Labels counts = Labels::Zero(size);
    Eigen::VectorXd weights = Eigen::VectorXd::Zero(size);
    Matrix<std::int64_t> inside = Matrix<std::int64_t>::Zero(regions, size);
    Matrix<double> crossing = Matrix<double>::Zero(regions, size);
    for (int i = 0; i < first.points.rows(); ++i) {
      for (int j = one_set ? i + 1 : 0; j < second.points.rows(); ++j) {
        const int bin = BinOfLatticePair(&first.points(i, 0),
                                         &second.points(j, 0), in_box, bins);
        if (bin < 0) continue;
        const double weight =
            is_weighted ? first.weights[i] * second.weights[j] : 1;
        ++counts[bin];
        weights[bin] += weight;
        if (first.labels[i] == second.labels[j]) {
          ++inside(first.labels[i], bin);
        } else {
          crossing(first.labels[i], bin) += weight;
          crossing(second.labels[j], bin) += weight;
        }
      }
    }
    const KdTree queries = first.Tree(setting, space, is_weighted);
    const KdTree references =
        one_set ? queries : second.Tree(setting, space, is_weighted);
    const auto [all, by_region] = internal::CountInBins(
        queries, references, {bins, regions}, setting.run);
    for (const PairCounts& found :
         {all, CountPairs(queries, references, bins, setting.run)}) {
      EXPECT_EQ(Flat(found.counts), Flat(counts));
      EXPECT_THAT(Flat(found.weighted), IsNear(weights));
    }
    EXPECT_TRUE(by_region.inside.counts == inside);
    EXPECT_LT((by_region.crossing.weighted - crossing).cwiseAbs().maxCoeff(),
              1e-8);
  }
}

// The layers of so many bins fill their memory. They are then folded, or pairs
// go without them.
TEST(TwoPoint, CountsTheSameWhenRegionsOutnumberTheLayers) {
  const Setting setting(1);
  const int regions = 30;
  const LatticeSet set(0, 2500, 0, regions);
  const KdTree tree = set.Tree(setting, {}, true);
  const PairParameters bins{{0, 3, 30}, {}, 2500, LineOfSight::kZ};
  const auto [all, by_region] =
      internal::CountInBins(tree, tree, {bins, regions}, {});
  const KdTree rest = set.Without(7).Tree(setting, {}, true);
  EXPECT_TRUE(all.counts == CountPairs(tree, tree, bins).counts);
  EXPECT_TRUE(all.counts - (by_region.inside.counts + by_region.crossing.counts)
                               .row(7)
                               .transpose() ==
              CountPairs(rest, rest, bins).counts);
  EXPECT_THAT(
      [&] {
        internal::CountInBins(tree, tree, {bins, regions - 1}, {});
      },
      Refuses("the region 29"));
}

TEST(TwoPoint, EachSampleEqualsARunWithoutItsRegion) {
  constexpr int kRegions = 3;
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const auto measure = [&](std::int64_t left_out) {
      const auto catalog = [&](int which) {
        const auto tree = [&](int role, int size) {
          return LatticeSet(seed + 30 * role, size, -2, kRegions)
              .Without(left_out)
              .Tree(setting, {}, seed % 4 > 0);
        };
        return Catalog{tree(which, 60), tree(which + 1, 200)};
      };
      const Catalog first = catalog(0);
      return MeasureTwoPoint(
          first, seed % 2 == 0 ? catalog(2) : first,
          {DrawnBins(seed, false), left_out < 0 ? kRegions : 0}, setting.run);
    };
    const TwoPoint whole = measure(-1);
    for (int region = 0; region < kRegions; ++region) {
      EXPECT_THAT(Flat(whole.xi_jackknife.row(region).eval()),
                  IsNear(measure(region).xi));
    }
  }
}

TEST(TwoPoint, CountsDoNotDependOnTheUnitOfLength) {
  const LatticeSet set(1, 100, -6, 2);
  for (const PairParameters& bins : {PairParameters{{0, 2, 5}, {0, 3, 4}},
                                     PairParameters{{0, 2, 5}, {}, 10}}) {
    const auto counts_at = [&](double unit) {
      PairParameters scaled = bins;
      for (double& edge : scaled.edges) edge *= unit;
      for (double& edge : scaled.pi_edges) edge *= unit;
      return Flat(
          CountPairs(World(), ShareOf(World(), set.points) * unit, scaled)
              .counts);
    };
    EXPECT_EQ(counts_at(0x1p480), counts_at(1));
    EXPECT_EQ(counts_at(0x1p-900), counts_at(1));
  }
}

TEST(Regions, OfABoxAreCubesWhereTheyCanBe) {
  Matrix<double> middles(27, 3);
  for (int i = 0; i < 27; ++i) {
    for (int axis = 0, rest = i; axis < 3; ++axis, rest /= 3)
      middles(i, axis) = rest % 3;
  }
  const auto labels_at = [&](double shift) {
    const Matrix<double> points = middles.array() + shift;
    const KdTree tree =
        BuildTree(World(), ShareOf(World(), points), {Space::Periodic({3})});
    const Labels owned =
        Regions::OfBox(tree, 27).Assign(tree).owned_values(kRegion);
    return WholeFlat(World(), PlaceRows(World(), owned, tree.owned_ids(),
                                        tree.given_points()));
  };
  std::vector<std::int64_t> labels = labels_at(0.01);
  EXPECT_EQ(labels_at(0.99), labels);
  std::ranges::sort(labels);
  EXPECT_EQ(labels, Flat(Labels::LinSpaced(27, 0, 26).eval()));
}

TEST(TwoPoint, RefusesWhatDoesNotFit) {
  const KdTree tree =
      LatticeSet(1, 50, 0, 3)
          .Tree(Setting(1), Space::Periodic({kLatticeSide}), false);
  const auto measuring = [&](const TwoPointParameters& parameters) {
    return [=] { MeasureTwoPoint({tree}, {tree}, parameters); };
  };
  EXPECT_THAT(measuring({{{0, 1}, {0, 1}, 2}}), Refuses("not both"));
  EXPECT_THAT(measuring({{{0, 1}, {}, 0, LineOfSight::kX}}),
              Refuses("is for bins of pi"));
  EXPECT_THAT(measuring({{{0, 1}, {}, 2, LineOfSight::kMidpoint}}),
              Refuses("no one midpoint"));
  EXPECT_THAT(measuring({{{0, 1e-60}, {}, 2}}), Refuses("at least 1e-40"));
  EXPECT_THAT(measuring({{{0, 1}}, 2}), Refuses("is in region 2"));
  EXPECT_THAT(measuring({{{0, 1}, {0, 7}}, 3}), Refuses("beyond half a side"));
  const KdTree relabelled = Regions::OfBox(tree, 2).Assign(tree);
  EXPECT_THAT(
      [&] {
        MeasureTwoPoint({tree}, {relabelled}, {{{0, 1}}, 3});
      },
      Refuses("the same regions"));
  EXPECT_THAT([&] { Regions::OfEqualWeight(tree, 60); },
              Refuses("too few places"));
}

}  // namespace
}  // namespace copse::test
