// Domains, as they are first made and as their points move.

#include "copse/base/internal/hash.h"

#include "copse/comm/internal/runtime.h"
#include "copse/comm/internal/thread_ranks.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"
#include "copse/trees/internal/split_search.h"

namespace copse::test {
namespace {

using Ids = Eigen::VectorX<std::int64_t>;

constexpr Column<"tag", std::int64_t> kTag;
constexpr Column<"home", std::vector<double>> kHome;

Matrix<double> Scattered(std::uint64_t seed, std::int64_t rows, int columns) {
  return Matrix<double>::NullaryExpr(rows, columns, [=](auto row, auto column) {
    return internal::UnitInterval(
        internal::SplitMix(seed, row * columns + column));
  });
}

double Fullness(const KdTree& tree) {
  return static_cast<double>(tree.owned_points() * tree.context().size()) /
         static_cast<double>(tree.size());
}

TEST(Decomposition, BalancesLargeSetsFromSamples) {
  const Matrix<double> line =
      Eigen::VectorXd::LinSpaced(400'000, 0, 1).array().pow(9);
  for (const Matrix<double>& all :
       {line, Scattered(1, 400'000, 3), Scattered(2, 150'000, 12),
        Matrix<double>(Matrix<double>::Ones(400'000, 2))}) {
    // Three standard deviations of the smallest sample.
    EXPECT_NEAR(Fullness(BuildTree(World(2), ShareOf(World(2), all))), 1, 0.06);
  }
}

TEST(Decomposition, TakesAFewRounds) {
  for (const auto& [ranks, rounds] :
       {std::pair(2, 1), {16, 1}, {17, 2}, {65536, 4}})
    EXPECT_EQ(std::ssize(internal::SearchRounds(1'000'000LL * ranks, ranks)),
              rounds);
}

// More ranks than one round serves, with and without the stop at a relay.
TEST(Decomposition, GivesDomainsThatDoNotOverlapOnManyRanks) {
  if (World().size() > 1) return;
  for (const std::int64_t count : {20, 37, 5000, 300'000}) {
    const Matrix<double> all = Scattered(count, count, 2);
    internal::RunThreadRanks(
        {.ranks = 37, .context = {1}}, [&](const Context& context) {
          const KdTree tree(context, ShareOf(context, all), {}, {});
          const KdTree relayed(context, ShareOf(context, all), {},
                               {.most_direct_ranks = 4});
          const Ids ids = tree.owned_ids();
          EXPECT_EQ(tree.owned_coordinates(), all(ids, Eigen::all));
          EXPECT_EQ(relayed.owned_points(), ids.size());
          EXPECT_EQ(relayed.owned_ids().sum(), ids.sum());
          EXPECT_EQ(AllReduce(context, ids.sum()), count * (count - 1) / 2);
          EXPECT_NEAR(static_cast<double>(ids.size()), count / 37.0,
                      count <= 5000 ? 0.999 : 0.05 * count / 37);
          for (std::size_t index = 0; index < tree.data().skeleton.size();
               ++index) {
            const internal::Node& node = tree.data().node(index);
            if (tree.data().skeleton[index].ranks.size() == 1 || node.size == 0)
              continue;
            EXPECT_LE(tree.data().node(node.child).high(node.axis),
                      tree.data().node(node.child + 1).low(node.axis));
          }
        });
  }
}

// Each point's columns tell its id, and where it began.
KdTree Tagged(const Setting& setting, const Matrix<double>& all,
              const Space& space, std::int64_t first_id) {
  KdTree tree = setting.Build(all, space);
  const Ids tags =
      Ids::NullaryExpr(all.rows(), [=](auto row) { return first_id + row; });
  tree.SetColumn(kTag, ShareOf(setting.context, tags));
  tree.SetColumn(kHome, ShareOf(setting.context, all));
  return tree;
}

TEST(Moved, CarriesIdsAndColumnsThroughAnyChanges) {
  for (int seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    const Setting setting(seed);
    const int dimensions = Draw(seed, 0, 1, 4);
    const Space space = DrawSpace(seed, dimensions);
    Matrix<double> homes =
        Scattered(seed, Draw(seed, 1, 0, seed < 27 ? 60 : 9000), dimensions);
    std::vector<bool> alive(homes.rows(), true);
    KdTree tree = Tagged(setting, homes, space, 0);

    for (int step = 0; step < 4; ++step) {
      const int draw = 10 * (step + 1);
      // They stay, crowd together, or fall on a few places.
      const double shrink = std::array{1.0, 0.3, 0.0}[Draw(seed, draw, 0, 2)];
      const auto place_of = [&](std::int64_t id) -> Eigen::RowVectorXd {
        return homes.row(id).array() * shrink +
               (1 - shrink) * static_cast<double>(id % 3) / 4;
      };
      const int period =
          std::array{1, 2, 7, 1 << 20}[Draw(seed, draw + 1, 0, 3)];
      for (std::size_t id = period - 1; id < alive.size(); id += period)
        alive[id] = false;
      MoveOptions options;
      Matrix<double> positions(tree.owned_points(), dimensions);
      for (std::int64_t row = 0; row < positions.rows(); ++row) {
        positions.row(row) = place_of(tree.owned_ids()[row]);
        if (alive[tree.owned_ids()[row]]) continue;
        positions(row, 0) = NAN;
        options.removed.insert(options.removed.end(), {row, row});
      }
      std::ranges::reverse(options.removed);

      const std::int64_t old_ids = homes.rows();
      const Matrix<double> more =
          Scattered(seed + draw, Draw(seed, draw + 2, 0, 2) * 9L, dimensions);
      const KdTree added = Tagged(setting, more, space, old_ids);
      if (more.rows() > 0) options.added = &added;
      homes.conservativeResize(old_ids + more.rows(), dimensions);
      homes.bottomRows(more.rows()) = more;
      alive.resize(homes.rows(), true);

      tree = tree.Moved(positions, options);
      EXPECT_TRUE(tree.in_tree_order());
      EXPECT_EQ(tree.size(), std::ranges::count(alive, true));
      EXPECT_EQ(AllReduce(setting.context, tree.given_points()), homes.rows());
      const Ids ids = tree.owned_ids();
      std::vector<bool> found(alive.size());
      for (const std::int64_t id : WholeFlat(setting.context, ids))
        found[id] = true;
      EXPECT_EQ(found, alive);
      EXPECT_EQ(tree.owned_values(kTag), ids);
      for (std::int64_t row = 0; row < ids.size(); ++row) {
        EXPECT_EQ(tree.owned_values(kHome).row(row), homes.row(ids[row]));
        EXPECT_EQ(tree.owned_coordinates().row(row), ids[row] < old_ids
                                                         ? place_of(ids[row])
                                                         : homes.row(ids[row]));
      }
      const int rank = setting.context.rank();
      const internal::EvenShares& shares = tree.data().shares;
      EXPECT_EQ(ids.size() > 0, shares.Count({rank, rank + 1}) > 0);
      if (ids.size() > 0) {
        EXPECT_EQ(tree.data().own().lowest_id, ids.minCoeff());
      }
      if (tree.size() > 1000) {
        EXPECT_LT(ids.size() * shares.holders, 1.2 * tree.size());
      }
    }
  }
}

TEST(Moved, SendsOnlyThePointsThatCross) {
  const Context& context = World();
  if (context.size() == 1) return;
  const auto bytes_of = [&](const auto& step) {
    const std::int64_t before = context.runtime().traffic().bytes;
    step();
    return AllReduce(context, context.runtime().traffic().bytes - before);
  };
  const Matrix<double> all = Scattered(1, 100'000, 3);
  KdTree tree = BuildTree(context, ShareOf(context, all));
  const std::int64_t point_bytes = all.rows() * 4 * 8;
  EXPECT_LT(bytes_of([&] {
              tree = tree.Moved(tree.owned_coordinates().array() + 0.002);
            }),
            point_bytes / 40);
  // The ranks at one end would now be too full. The splits follow the points.
  EXPECT_GT(bytes_of([&] {
              tree = tree.Moved(tree.owned_coordinates().array() + 0.3);
            }),
            point_bytes / 40);
  EXPECT_NEAR(Fullness(tree), 1, 0.03);
}

TEST(Moved, BalancesATinySetThatHasGrown) {
  const Context& context = World();
  const Matrix<double> few =
      Eigen::VectorXd::LinSpaced(context.size() + 1, 0.1, 0.9);
  const KdTree tree = BuildTree(context, ShareOf(context, few));
  const KdTree added =
      BuildTree(context, ShareOf(context, Scattered(1, 5000, 1)));
  EXPECT_LT(Fullness(tree.Moved(tree.owned_coordinates(), {.added = &added})),
            1.21);
}

TEST(Moved, BalancesByCostIfAsked) {
  const Context& context = World();
  const Matrix<double> all = Scattered(1, 40'000, 1);
  const KdTree tree = BuildTree(context, ShareOf(context, all));
  const auto end_of_first_domain = [](const KdTree& of) {
    return AllReduce(of.context(),
                     of.owned_points() > 0 && of.context().rank() == 0
                         ? of.owned_coordinates().maxCoeff()
                         : 0.0);
  };
  const double edge = end_of_first_domain(tree);
  tree.data().costs->Add(tree.data().own_root(), context.rank() == 0 ? 3 : 1);

  EXPECT_EQ(tree.Moved(tree.owned_coordinates()).owned_points(),
            tree.owned_points());
  const KdTree moved =
      tree.Moved(tree.owned_coordinates(), {.balance_by_cost = true});
  const double cost = static_cast<double>(
      moved.owned_points() +
      2 * (moved.owned_coordinates().array() <= edge).count());
  EXPECT_NEAR(cost * context.size() / AllReduce(context, cost), 1, 0.01);
}

TEST(Moved, RefusesWhatDoesNotFitAndLeavesTheTree) {
  const Context& context = World();
  const Matrix<double> all = Scattered(1, 70, 2);
  KdTree tree = BuildTree(context, ShareOf(context, all));
  tree.SetColumn(kHome, ShareOf(context, all));
  const Matrix<double> same = tree.owned_coordinates();
  const bool is_last = context.rank() + 1 == context.size();
  const auto refuses = [&](const Matrix<double>& positions,
                           const MoveOptions& options, const char* cause) {
    EXPECT_THAT([&] { tree.Moved(positions, options); }, Refuses(cause));
  };
  refuses(is_last ? same.topRows(1).eval() : same, {},
          "one row for each point");
  refuses(same.leftCols(1), {}, "one row for each point");
  refuses(same * (is_last ? NAN : 1), {}, "not a finite number");
  refuses(same, {.removed = {is_last ? 70 : 0}}, "cannot remove row 70");
  refuses(same, {.removed = {-1}}, "cannot remove row -1");
  KdTree added = BuildTree(context, ShareOf(context, all));
  refuses(same, {.added = &added}, "need a column 'home'");
  added.SetColumn(kHome, ShareOf(context, all));
  added.SetColumn("more", ShareOf(context, all));
  refuses(same, {.added = &added}, "which the tree lacks");
  added = BuildTree(context, ShareOf(context, all), {Space::Periodic({1})});
  refuses(same, {.added = &added}, "dimensions and space");
  EXPECT_EQ(tree.Moved(same).size(), 70);
}

TEST(Moved, TakesLongitudesAndLatitudesOnTheSphere) {
  const Matrix<double> all = Scattered(1, 70, 2) * 80;
  const KdTree tree =
      BuildTree(World(), ShareOf(World(), all), {Space::Sphere()});
  const KdTree moved =
      tree.Moved(Matrix<double>::Constant(tree.owned_points(), 2, 90));
  EXPECT_EQ(AllReduce(World(), moved.owned_coordinates().col(2).sum()), 70);
}

}  // namespace
}  // namespace copse::test
