// Histograms, and the bounds on one axis that they often need.

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "copse/framework/results/bin_search.h"
#include "copse/framework/run.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

constexpr Column<"heft"> kHeft;

int BinByBruteForce(const std::vector<double>& edges, double value) {
  return static_cast<int>(std::ranges::count_if(
             edges, [&](double edge) { return edge <= value; })) -
         1;
}

TEST(Bins, PutEveryEdgeAndTheNumbersBesideItInTheRightBin) {
  std::vector<std::vector<double>> all = {
      {0, 1, kInfinity},
      {-kInfinity, kInfinity},
      {-kInfinity, -3, -3, 0, 1e-300, 1, 1e300, kInfinity},
      {-1e308, 0, 1e308},
      {1, std::nextafter(1, 2), 2},
      {5, 5},
      {0, 5e-324, 1e-323},
      {},
      {},
      {}};
  for (int i = 0; i <= 300; ++i) {
    all[7].push_back(i * 0.1 - 7);
    all[8].push_back(std::pow(1.3, i - 100));
    all[9].push_back(1e9 + i * i * 1e-5);
  }
  for (const auto& edges : all) {
    const internal::BinTable table(edges);
    for (const double edge : edges) {
      for (const double value : {std::nextafter(edge, -kInfinity), edge,
                                 std::nextafter(edge, kInfinity), edge / 2,
                                 edge * 4, -edge, kInfinity, -kInfinity}) {
        const int bin = BinByBruteForce(edges, value);
        EXPECT_EQ(table.BinOf(value), bin)
            << value << " among " << edges.size();
        if (!table.index().is_exact || !table.index().Contains(value)) continue;
        EXPECT_EQ(table.index().Guess(value), bin)
            << value << " among " << edges.size();
      }
    }
  }
}

// The first six are evenly spaced in some way. The others need the table.
TEST(Bins, PutLanesOnAndBesideEveryEdgeInTheRightBin) {
  std::vector<std::vector<double>> all(9);
  for (int i = 0; i <= 300; ++i) {
    all[0].push_back(i * 0.1 - 7);
    all[1].push_back(i * 0.7 * (i * 0.7));
    all[2].push_back((i + 50) * (i + 50) * 1e-15);
    all[3].push_back(i + (i % 7) * 2e-4);
    all[4].push_back(std::pow(1.02, i));
    all[5].push_back(std::pow(1.5, i - 150));
    all[6].push_back(std::pow(1.01, i) - 2);
    all[7].push_back(i == 0 ? 0 : std::pow(1.3, i));
    all[8].push_back(i * 1e-200);
  }
  for (const auto& edges : all) {
    const internal::BinTable table(edges);
    EXPECT_EQ(table.spacing().has_value(), &edges < &all[6]);
    for (const double edge : edges) {
      std::vector values = {std::nextafter(edge, -kInfinity),
                            edge,
                            -edge,
                            1e9,
                            1e300,
                            -1e300,
                            kInfinity,
                            -kInfinity,
                            std::nan(""),
                            0.0};
      for (const double step : {1e-7, 1e-6, 1e-5, 1e-4})
        values.insert(values.end(), {edge * (1 - step), edge * (1 + step)});
      // One at a time, since a doubtful lane has its neighbours looked up too.
      for (const double value : values) {
        const std::array<Reals, 2> entries = {value, value};
        std::vector<std::int32_t> bins(2 * std::size_t{kLanes}, 2);
        internal::SearchAxis(table, entries.data(), 2, 3, bins.data());
        const int bin = BinByBruteForce(edges, value);
        EXPECT_EQ(bins[0], bin >= 0 && bin < 300 ? 600 + bin : 900)
            << value << " from " << edges[0];
      }
    }
  }
}

TEST(Bins, RefuseEdgesThatAreTooFewOrOutOfOrder) {
  EXPECT_THAT([] { Bins({1.0}); }, Refuses("from 2 to"));
  EXPECT_THAT([] { Bins({0, 2, 1}); }, Refuses("1 follows 2"));
  EXPECT_THAT([] { Bins({0, std::nan("")}); }, Refuses("must rise"));
  EXPECT_THAT([] { DistanceBins({-1, 1}); }, Refuses("0 or more"));
}

// By distance and by the signed offset on the first axis, for pairs whose query
// is not the heavier.
struct TwoAxes {
  using Result = WeightedHistogram;
  using QueryColumns = Columns<kHeft>;
  using ReferenceColumns = Columns<kHeft>;
  static constexpr int kDimensions = 2;

  DistanceBins distances;
  Bins offsets;

  auto HistogramBins() const { return std::tie(distances, offsets); }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(distances.Excludes(MinDistance(query, reference),
                                      MaxDistance(query, reference)) ||
                   offsets.Excludes(MinOffset(query, reference, 0),
                                    MaxOffset(query, reference, 0)));
  }
  void BaseCase(const auto& pair, auto& histogram) const {
    histogram.AddIf(pair.query[kHeft] <= pair.reference[kHeft], pair.distance,
                    pair.offset(0), pair.reference[kHeft]);
  }
};

// By the separation on the first axis.
struct OneAxis {
  using Result = Histogram;
  static constexpr int kDimensions = 2;

  Bins bins;

  const Bins& HistogramBins() const { return bins; }
  auto Score(const auto& query, const auto& reference) const {
    const auto least = MinSeparation(query, reference, 0);
    const auto most = MaxSeparation(query, reference, 0);
    return PruneIf(bins.Excludes(least, most))
        .OrSummarizeIf(bins.InOneBin(least, most));
  }
  void Summarize(const auto& query, const auto& reference,
                 auto& histogram) const {
    histogram.AddMany(reference.size(), MinSeparation(query, reference, 0));
  }
  void ScalarCase(const auto& pair, auto& histogram) const {
    histogram.Add(Abs(pair.offset(0)));
  }
};

// Calls visit(query, reference, offset on the first axis) for each pair.
void ForEachOffset(const RandomCase& drawn, auto visit) {
  const double side = drawn.space.sides().empty() ? 0 : drawn.space.sides()[0];
  for (int query = 0; query < drawn.queries.rows(); ++query) {
    for (int id = 0; id < drawn.points.rows(); ++id) {
      if (drawn.one_set && id == query) continue;
      const double direct = drawn.points(id, 0) - drawn.queries(query, 0);
      visit(query, id,
            std::abs(direct) > side / 2 ? direct - std::copysign(side, direct)
                                        : direct);
    }
  }
}

// For some seeds, the last edge is infinite.
std::vector<double> EvenEdges(double low, double high, int bins, int seed = 1) {
  if (seed % 3 > 0)
    return Flat(Eigen::VectorXd::LinSpaced(bins + 1, low, high).eval());
  std::vector<double> edges = EvenEdges(low, low + (high - low) / 8, bins);
  edges.back() = kInfinity;
  return edges;
}

TEST(Histogram, OfTwoAxesWithWeightsAgreesWithBruteForce) {
  for (int seed = 0; seed < 20; ++seed) {
    const RandomCase drawn(seed, {.most_dimensions = 2, .least_dimensions = 2});
    const Context& context = drawn.setting.context;
    const TwoAxes rule{
        DistanceBins(EvenEdges(0, 0.75, seed % 2 == 0 ? 6 : 300, seed)),
        Bins({-0.5, -0.125, 0, 0, 0.25, seed % 5 == 0 ? 0.5 : 0.3})};
    const Eigen::VectorXd ours = drawn.Weights(drawn.queries.rows());
    const Eigen::VectorXd theirs = drawn.Weights(drawn.points.rows());
    KdTree queries = drawn.query_tree;
    KdTree references = drawn.tree;
    queries.SetColumn(kHeft, ShareOf(context, ours));
    references.SetColumn(kHeft, ShareOf(context, theirs));

    Matrix<std::int64_t> counts =
        Matrix<std::int64_t>::Zero(std::ssize(rule.distances.edges()) - 1, 5);
    Matrix<double> weights = counts.cast<double>();
    ForEachOffset(drawn, [&](int query, int id, double offset) {
      const int row =
          BinByBruteForce(rule.distances.edges(), drawn.distances(query, id));
      const int column = BinByBruteForce(rule.offsets.edges(), offset);
      if (ours[query] > theirs[id] || row == counts.rows() || column < 0 ||
          column == 5)
        return;
      ++counts(row, column);
      weights(row, column) += theirs[id];
    });
    const BinTotals totals =
        copse::Run(rule, queries, references, drawn.setting.run);
    ASSERT_EQ(totals.counts.rows(), counts.rows());
    EXPECT_EQ(Flat(totals.counts), Flat(counts)) << seed;
    EXPECT_THAT(Flat(totals.weighted),
                testing::Pointwise(testing::DoubleNear(1e-8), Flat(weights)))
        << seed;
  }
}

TEST(Histogram, OfOneAxisWithSummariesAgreesWithBruteForce) {
  for (int seed = 0; seed < 20; ++seed) {
    const RandomCase drawn(seed, {.most_dimensions = 2, .least_dimensions = 2});
    const OneAxis rule{Bins(
        EvenEdges(0.125, 0.625, std::array{1, 4, 50, 1000}[seed % 4], seed))};
    std::vector<std::int64_t> counts(rule.bins.edges().size() - 1);
    ForEachOffset(drawn, [&](int /*query*/, int /*id*/, double offset) {
      const int bin = BinByBruteForce(rule.bins.edges(), std::abs(offset));
      if (bin >= 0 && bin < std::ssize(counts)) ++counts[bin];
    });
    EXPECT_EQ(
        Flat(copse::Run(rule, drawn.query_tree, drawn.tree, drawn.setting.run)
                 .counts),
        counts)
        << seed;
  }
}

struct SignedOffsets {
  using Result = WeightedHistogram;
  static constexpr int kDimensions = 1;

  Bins bins;

  const Bins& HistogramBins() const { return bins; }
  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return PruneIf(false);
  }
  void BaseCase(const auto& pair, auto& histogram) const {
    histogram.Add(Select(pair.offset(0) == 7, std::nan(""), pair.offset(0)),
                  0.5);
  }
};

TEST(Histogram, DropsNegativeValuesAndNanFromBinsThatBeginAtZero) {
  constexpr int kPoints = 100;
  const Eigen::VectorXd line =
      Eigen::VectorXd::LinSpaced(kPoints, 0, kPoints - 1);
  const KdTree tree = BuildTree(World(), ShareOf(World(), line));
  Eigen::VectorXd counts = kPoints - line.head(50).array();
  counts[0] = counts[7] = 0;
  const BinTotals totals =
      copse::Run(SignedOffsets{Bins(EvenEdges(0, 50, 50))}, tree, tree);
  EXPECT_EQ(totals.counts.cast<double>(), counts);
  EXPECT_EQ(totals.weighted, counts / 2);
}

TEST(Histogram, CountsValuesOfBothSignsInFewBins) {
  constexpr int kPoints = 100;
  const Eigen::VectorXd line =
      Eigen::VectorXd::LinSpaced(kPoints, 0, kPoints - 1);
  const KdTree tree = BuildTree(World(), ShareOf(World(), line));
  for (const std::vector<double>& edges :
       {std::vector<double>{-60, -3, 20}, {-90, -70, -20, -5, 0, 5, 40}}) {
    std::vector<std::int64_t> counts(edges.size() - 1);
    for (int offset = 1 - kPoints; offset < kPoints; ++offset) {
      const int bin = BinByBruteForce(edges, offset);
      if (offset != 0 && offset != 7 && bin >= 0 && bin < std::ssize(counts))
        counts[bin] += kPoints - std::abs(offset);
    }
    EXPECT_EQ(Flat(copse::Run(SignedOffsets{Bins(edges)}, tree, tree).counts),
              counts);
  }
}

// By a square of its own, which is negative for near pairs and NaN for some.
struct ShiftedSquares {
  using Result = Histogram;
  static constexpr int kDimensions = 1;

  DistanceBins bins;

  const DistanceBins& HistogramBins() const { return bins; }
  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return PruneIf(false);
  }
  void BaseCase(const auto& pair, auto& histogram) const {
    const Reals square = pair.distance.squared();
    histogram.Add(
        Distance(Select(square == 49, std::nan(""), square - 9), false));
  }
};

TEST(Histogram, DropsADistanceWhoseSquareIsNegativeOrNan) {
  constexpr int kPoints = 100;
  const Eigen::VectorXd line =
      Eigen::VectorXd::LinSpaced(kPoints, 0, kPoints - 1);
  const KdTree tree = BuildTree(World(), ShareOf(World(), line));
  for (const int bins : {2, 200}) {
    const ShiftedSquares rule{DistanceBins(EvenEdges(0, kPoints, bins))};
    std::vector<std::int64_t> counts(bins);
    for (int gap = 3; gap < kPoints; ++gap) {
      const int bin =
          BinByBruteForce(rule.bins.edges(), std::sqrt(gap * gap - 9));
      if (gap != 7) counts[bin] += std::int64_t{2} * (kPoints - gap);
    }
    EXPECT_EQ(Flat(copse::Run(rule, tree, tree).counts), counts) << bins;
  }
}

struct CountsAtTheStart : OneAxis {
  void Start(const auto& /*query*/, auto& histogram) const { histogram.Add(7); }
};

TEST(Histogram, CountsNoIdleLaneInStart) {
  const KdTree tree = BuildTree(World(), Matrix<double>::Zero(3, 2).eval());
  EXPECT_EQ(
      copse::Run(CountsAtTheStart{{Bins({6, 8})}}, tree, tree).counts(0, 0),
      tree.size());
}

TEST(Histogram, IsRefusedIfTheRanksBinsDifferOrAreTooMany) {
  const KdTree tree = BuildTree(World(), Matrix<double>::Zero(1, 2).eval());
  if (World().size() > 1) {
    EXPECT_THAT(
        [&] {
          copse::Run(OneAxis{Bins({0, 1.0 + World().rank()})}, tree, tree);
        },
        Refuses("HistogramBins()"));
  }
  KdTree weighted = tree;
  weighted.SetColumn(kHeft, Eigen::VectorXd::Ones(1));
  const std::vector<double> edges = EvenEdges(0, 1, 4000);
  EXPECT_THAT(
      [&] {
        copse::Run(TwoAxes{DistanceBins(edges), Bins(edges)}, weighted,
                   weighted);
      },
      Refuses("up to 10000000 bins"));
}

}  // namespace
}  // namespace copse::test
