// The parts of a rule, and the helpers, that no kernel's tests reach.

#include <cmath>

#include "copse/framework/components.h"
#include "copse/framework/run.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

using Numbers = Eigen::VectorX<std::int64_t>;

constexpr Column<"kind", std::int64_t> kKind;

// Each query's neighbours of each kind, and the longest distance to any.
struct CountByKind {
  using Result = Row<std::int64_t>;
  using Global = double;
  using ReferenceColumns = Columns<kKind>;
  static constexpr int kDimensions = 1;
  static constexpr bool self_pairs = true;  // NOLINT

  Radius radius;

  int ResultWidth() const { return 3; }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius);
  }
  void BaseCase(const auto& pair, auto& counts, double& longest) const {
    counts[pair.reference[kKind]] += CountIf(pair.distance <= radius);
    longest = Max(longest, pair.query.Max(Select(pair.distance <= radius,
                                                 pair.distance.value(), 0)));
  }
  void Combine(double& all, const double& part) const { all = Max(all, part); }
};

struct NearLinks {
  using Result = Links;
  static constexpr int kDimensions = 1;

  Radius radius;

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius);
  }
  void BaseCase(const auto& pair, auto& links) const {
    links.LinkIf(pair.distance <= radius, pair);
  }
};

// The nearest point, and how many pairs the search took.
struct CountedSearch {
  using Result = Nearest;
  using Bound = Nearest::Bound;
  using Global = std::int64_t;
  static constexpr int kDimensions = 1;

  int ResultWidth() const { return 1; }
  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(query.bound().Excludes(MinDistance(query, reference),
                                          reference.lowest_id()));
  }
  void BaseCase(const auto& pair, auto& nearest, Global& pairs) const {
    nearest.Offer(pair);
    pairs += pair.query.Sum(Integers(1));
  }
  void Combine(Global& all, const Global& part) const { all += part; }
};

TEST(Parts, DuplicatesAreNotAllVisitedFromEitherSide) {
  const Matrix<double> places = Matrix<double>::Zero(20'000, 1);
  const KdTree duplicates = BuildTree(World(), ShareOf(World(), places));
  for (const double place : {-1, 0, 1}) {
    const KdTree query = BuildTree(World(), ShareOf(World(), Line({place})));
    const auto pairs = copse::Run(CountedSearch(), query, duplicates).global;
    EXPECT_GT(pairs, 0);
    EXPECT_LT(pairs, 1000) << "from " << place;
  }
}

TEST(Parts, ARowWithAGlobalInEitherOrder) {
  for (int seed = 0; seed < 15; ++seed) {
    RandomCase drawn(seed, {1});
    const double radius = drawn.SomeDistance(0);
    const auto within = (drawn.distances.array() <= radius).eval();
    Numbers kinds(within.cols());
    Matrix<std::int64_t> counts = Matrix<std::int64_t>::Zero(within.rows(), 3);
    for (int j = 0; j < kinds.size(); ++j) {
      kinds[j] = j % 3;
      counts.col(j % 3) += within.col(j).matrix().cast<std::int64_t>();
    }
    drawn.tree.SetColumn(kKind, ShareOf(World(), kinds));
    const CountByKind rule{Radius(radius)};
    const auto given =
        copse::Run(rule, drawn.query_tree, drawn.tree, drawn.setting.run);
    EXPECT_EQ(WholeFlat(World(), given.results), Flat(counts));
    EXPECT_EQ(given.global, radius);
    EXPECT_EQ(
        RunInTreeOrder(rule, drawn.query_tree, drawn.tree, drawn.setting.run)
            .results,
        counts(drawn.query_tree.owned_ids(), Eigen::all));
  }
}

TEST(Parts, LinksGiveTheLowestId) {
  for (int seed = 0; seed < 15; ++seed) {
    const RandomCase drawn(seed, {1, false});
    const double radius = drawn.SomeDistance(0) / 4;
    EXPECT_EQ(
        WholeFlat(World(), copse::Run(NearLinks{Radius(radius)}, drawn.tree,
                                      drawn.tree, drawn.setting.run)),
        LowestLinked(drawn.points.rows(), [&](auto i, auto j) {
          return drawn.distances(i, j) <= radius;
        }));
  }
}

TEST(Parts, AColumnBelongsToOneCopyOfATree) {
  const KdTree plain = BuildTree(World(), ShareOf(World(), Line({1, 2})));
  KdTree marked = plain;
  marked.SetOwnedValues(kKind, Numbers::Zero(plain.owned_points()));
  EXPECT_EQ(marked, plain);
  EXPECT_THAT([&] { copse::Run(CountByKind{Radius(1)}, marked, plain); },
              Refuses("no column 'kind'"));
}

TEST(Components, JoinsAChainInRoundsThatGrowWithItsLogarithm) {
  for (const std::int64_t step : {1, 1237}) {
    constexpr std::int64_t kRows = 4099;
    const auto [first, rows] = RowsOf(World(), kRows);
    Components components(World(), rows);
    // Each rank's links are scattered along the chain, and few touch.
    for (std::int64_t i = World().rank(); i + 1 < kRows; i += World().size()) {
      if (i != 2000) components.Join(i * step % kRows, (i + 1) * step % kRows);
    }
    const Numbers labels = Whole(World(), components.Labels());
    EXPECT_EQ((labels.array() == 0).count(), 2001);
    EXPECT_EQ((labels.array() == labels.maxCoeff()).count(), kRows - 2001);
    EXPECT_EQ(labels[labels.maxCoeff()], labels.maxCoeff());
    EXPECT_LE(components.rounds(), 3 * std::log2(kRows));
  }
}

TEST(Rows, GoToTheirPlacesAndComeBack) {
  const auto [first, rows] = RowsOf(World(), 101);
  Numbers places(rows);
  Matrix<double> values(rows, 2);
  for (std::int64_t row = 0; row < rows; ++row) {
    places[row] = (first + row) * 37 % 101 - 1;
    values.row(row).fill(static_cast<double>(places[row]));
  }
  const Matrix<double> placed = PlaceRows(World(), values, places, rows, 100);
  EXPECT_EQ(Whole(World(), placed).col(1),
            Eigen::VectorXd::LinSpaced(101, 0, 100));
  EXPECT_EQ(LookUpRows(World(), placed, places), values);
  EXPECT_THAT([&] { LookUpRows(World(), placed, Numbers::Constant(1, 101)); },
              Refuses("no row 101"));
}

TEST(Rows, OfAnyWidthArriveWhole) {
  constexpr std::int64_t kRows = 30'011;
  const auto [first, rows] = RowsOf(World(), kRows);
  Numbers places(rows);
  for (std::int64_t row = 0; row < rows; ++row)
    places[row] = (first + row) * 9973 % kRows;
  for (int width = 1; width <= 6; ++width) {
    const auto rows_at = [&](const Numbers& numbers) {
      Matrix<std::int64_t> values(numbers.size(), width);
      for (int column = 0; column < width; ++column)
        values.col(column) = 10 * numbers.array() + column;
      return values;
    };
    const auto placed = PlaceRows(World(), rows_at(places), places, rows);
    EXPECT_EQ(Whole(World(), placed),
              rows_at(Numbers::LinSpaced(kRows, 0, kRows - 1)));
    EXPECT_EQ(LookUpRows(World(), placed, places), rows_at(places));
  }
}

TEST(Rows, ThatAreSentArriveInTheOrderOfTheirSenders) {
  const int here = World().rank();
  // Some pairs of ranks have no rows for each other. A row is its sender, its
  // receiver and its number.
  const auto add_rows = [](int from, int to, std::vector<std::int64_t>& words) {
    for (int row = 0; row < (from + 2 * to + 1) % 3 * 5000; ++row)
      words.insert(words.end(), {from, to, row});
  };
  std::vector<std::int64_t> sent;
  std::vector<std::int64_t> expected;
  std::vector<std::int64_t> starts = {0};
  for (int rank = 0; rank < World().size(); ++rank) {
    add_rows(here, rank, sent);
    add_rows(rank, here, expected);
    starts.push_back(std::ssize(sent) / 3);
  }
  const Matrix<std::int64_t> values =
      Matrix<std::int64_t>::Map(sent.data(), starts.back(), 3);
  const auto received = SendRows(World(), values, starts);
  EXPECT_EQ(std::vector(received.data(), received.data() + received.size()),
            expected);

  if (here == World().size() - 1) ++starts.back();
  EXPECT_THAT([&] { SendRows(World(), values, starts); },
              Refuses("a start for each rank"));
}

}  // namespace
}  // namespace copse::test
