// Kinds of result and metrics of one's own, and the shapes of columns and
// results.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <tuple>

#include "copse/examples/cylinder.h"
#include "copse/examples/majority_vote.h"
#include "copse/framework/prepared_run.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

constexpr CaseLimits kSolid = {.most_dimensions = 3, .least_dimensions = 3};

// The rule, but so slow that idle ranks find grains to steal.
template <class Rule>
struct Slowed : Rule {
  void Finish(const auto& /*query*/, auto& /*result*/) const {
    std::this_thread::sleep_for(std::chrono::milliseconds(delay));
  }
  int delay;
};

// Runs make(delay) with all points on the first rank, until another has stolen
// some.
auto RunStolen(auto make, const Matrix<double>& points, const Space& space,
               auto set_columns) {
  KdTree tree(World(), ShareOf(World(), points), {space, 4}, {.owners = 1});
  set_columns(tree);
  for (int delay = 1;; delay *= 2) {
    Statistics statistics;
    auto results = copse::Run(make(delay), tree, tree,
                              {.granularity = 8, .statistics = &statistics});
    const bool is_stolen =
        World().size() == 1 || AllReduce(World(), statistics.stolen_grains) > 0;
    if (!is_stolen && delay < 100) continue;
    EXPECT_TRUE(is_stolen);
    return results;
  }
}

TEST(OwnKindOfResult, IsDistributedAndStolen) {
  for (int seed = 0; seed < 6; ++seed) {
    const RandomCase drawn(
        seed, {.most_dimensions = 3, .two_sets = false, .least_dimensions = 3});
    const std::int64_t count = drawn.points.rows();
    const VoteWithin rule{Radius(drawn.SomeDistance(0))};
    Eigen::VectorX<std::int64_t> labels(count);
    for (int i = 0; i < count; ++i) labels[i] = Draw(seed, i, 0, 4);
    std::vector<std::int64_t> winners;
    for (int query = 0; query < count; ++query) {
      std::array<int, 5> votes{};
      for (int id = 0; id < count; ++id) {
        if (id != query && drawn.distances(query, id) <= rule.radius.value())
          ++votes[labels[id]];
      }
      const auto* const most = std::ranges::max_element(votes);
      winners.push_back(*most > 0 ? most - votes.begin() : -1);
    }
    const auto label = [&](KdTree& tree) {
      tree.SetColumn(kLabel, ShareOf(tree.context(), labels));
    };
    const auto slowed = [&](int delay) {
      return Slowed<VoteWithin>{rule, delay};
    };
    EXPECT_EQ(
        WholeFlat(World(), RunStolen(slowed, drawn.points, drawn.space, label)),
        winners)
        << seed;
    KdTree tree = drawn.tree;
    label(tree);
    EXPECT_EQ(WholeFlat(tree.context(),
                        copse::Run(slowed(0), tree, tree, drawn.setting.run)),
              winners)
        << seed;
  }
}

// The three nearest of each query, by `length` of the separations on the axes.
void ExpectNearest(const Context& context, const Neighbors& found,
                   const RandomCase& drawn, auto length) {
  const std::vector<double> sides = drawn.tree.space().sides();
  std::vector<std::int64_t> ids;
  std::vector<double> distances;
  for (int query = 0; query < drawn.queries.rows(); ++query) {
    std::vector<std::pair<double, std::int64_t>> all;
    for (int id = 0; id < drawn.points.rows(); ++id) {
      std::array<double, 3> apart{};
      for (int axis = 0; axis < 3; ++axis) {
        const double direct =
            std::abs(drawn.points(id, axis) - drawn.queries(query, axis));
        apart[axis] = sides.empty() || sides[axis] == 0
                          ? direct
                          : std::min(direct, sides[axis] - direct);
      }
      if (!drawn.one_set || id != query)
        all.emplace_back(std::apply(length, apart), id);
    }
    std::ranges::sort(all);
    for (int place = 0; place < 3; ++place) {
      distances.push_back(all[place].first);
      ids.push_back(all[place].second);
    }
  }
  EXPECT_EQ(WholeFlat(context, found.indices), ids) << drawn.seed;
  EXPECT_EQ(WholeFlat(context, found.distances), distances) << drawn.seed;
}

TEST(OwnMetric, IsDistributedAndStolen) {
  const auto length = [](double x, double y, double z) {
    return std::max(std::sqrt(x * x + y * y), 0.2 * z);
  };
  const auto slowed = [](int delay) {
    return WithMetric(Slowed<NearestFew>{{3}, delay}, Cylinder{0.2});
  };
  for (int seed = 0; seed < 10; ++seed) {
    const RandomCase drawn(seed, kSolid);
    ExpectNearest(
        drawn.setting.context,
        copse::Run(slowed(0), drawn.query_tree, drawn.tree, drawn.setting.run),
        drawn, length);
    if (!drawn.one_set) continue;
    ExpectNearest(
        World(),
        RunStolen(slowed, drawn.points, drawn.space, [](KdTree& /*tree*/) {}),
        drawn, length);
  }
}

TEST(Metrics, ManhattanAndChebyshevAgreeWithBruteForce) {
  for (int seed = 0; seed < 15; ++seed) {
    const RandomCase drawn(seed, kSolid);
    const auto nearest = [&](auto metric) {
      return copse::Run(WithMetric(NearestFew{3}, metric), drawn.query_tree,
                        drawn.tree, drawn.setting.run);
    };
    ExpectNearest(drawn.setting.context, nearest(Manhattan()), drawn,
                  [](double x, double y, double z) { return x + y + z; });
    ExpectNearest(drawn.setting.context, nearest(Chebyshev()), drawn,
                  [](double x, double y, double z) {
                    return std::max({x, y, z});
                  });
  }
}

TEST(Metrics, OfTheTreesAreFollowedByARuleThatSaysItCan) {
  KdTree tree =
      BuildTree(World(), ShareOf(World(), Matrix<double>{{1, 1, 0}, {4, 5, 0}}),
                {Space().WithMetric("manhattan")});
  EXPECT_THAT(
      WholeFlat(World(), copse::Run(NearestFew{1}, tree, tree).distances),
      testing::ElementsAre(7, 7));
  EXPECT_THAT(
      [&] { copse::Run(WithMetric(NearestFew{1}, Chebyshev()), tree, tree); },
      Refuses("cannot give the rule another"));
  tree.SetOwnedValues(kLabel, tree.owned_ids());
  EXPECT_THAT([&] { copse::Run(VoteWithin{Radius(1)}, tree, tree); },
              Refuses("kAnyMetric"));
}

TEST(Metrics, AreRefusedOnTheSphere) {
  const KdTree tree =
      BuildTree(World(), Matrix<double>::Zero(2, 2).eval(), {Space::Sphere()});
  EXPECT_THAT(
      [&] { copse::Run(WithMetric(NearestFew{1}, Manhattan()), tree, tree); },
      Refuses("no other metric"));
}

constexpr Column<"velocity", std::array<double, 3>> kVelocity;
constexpr Column<"serial", std::int64_t> kSerial;

// The sums of the neighbours' serial numbers and relative velocities.
struct Flow {
  using Result = std::tuple<std::int64_t, std::array<double, 3>>;
  using QueryColumns = Columns<kVelocity>;
  using ReferenceColumns = Columns<kVelocity, kSerial>;
  using ReferenceStat = int;
  static constexpr int kDimensions = 3;

  Radius radius;
  std::atomic<int>* leaves;

  void LeafStat(const auto& /*leaf*/, int& /*stat*/) const { ++*leaves; }
  void MergeStats(const auto& /*node*/, const auto& /*left*/,
                  const auto& /*right*/, int& /*stat*/) const {}
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius);
  }
  void BaseCase(const auto& pair, auto& result) const {
    auto& [serials, flow] = result;
    const auto near = pair.distance <= radius;
    serials += Select(near, pair.reference[kSerial], 0);
    for (int axis = 0; axis < 3; ++axis) {
      flow[axis] += Select(
          near, pair.reference[kVelocity][axis] - pair.query[kVelocity][axis],
          0);
    }
  }
};

TEST(PreparedRun, ReadsVectorColumnsAndMixesTypesWithStatisticsMadeOnce) {
  for (int seed = 0; seed < 10; ++seed) {
    const RandomCase drawn(
        seed, {.most_dimensions = 3, .two_sets = false, .least_dimensions = 3});
    const Context& context = drawn.setting.context;
    const std::int64_t count = drawn.points.rows();
    Matrix<double> velocities(count, 3);
    for (int i = 0; i < velocities.size(); ++i)
      velocities.data()[i] = Draw(seed, i, -50, 50);
    // No double holds these.
    Eigen::VectorX<std::int64_t> serials(count);
    std::iota(serials.begin(), serials.end(), (std::int64_t{1} << 54) + 1);
    KdTree tree = drawn.tree;
    tree.SetColumn(kVelocity, ShareOf(context, velocities));
    tree.SetColumn(kSerial, ShareOf(context, serials));
    EXPECT_EQ(Matrix<double>(tree.owned_values(kVelocity)),
              Matrix<double>(velocities(tree.owned_ids(), Eigen::all)));

    std::atomic<int> leaves = 0;
    const PreparedRun prepared(Flow{Radius(0), &leaves}, tree, tree);
    EXPECT_GT(AllReduce(context, leaves.exchange(0)), 0);
    for (const double radius : {drawn.SomeDistance(0), drawn.SomeDistance(1)}) {
      Matrix<std::int64_t> near =
          (drawn.distances.array() <= radius).cast<std::int64_t>();
      near.diagonal().setZero();
      const Matrix<double> flows =
          near.cast<double>() * velocities -
          near.rowwise().sum().cast<double>().asDiagonal() * velocities;
      const auto [found_serials, found_flows] =
          prepared.Run(Flow{Radius(radius), &leaves}, drawn.setting.run);
      EXPECT_EQ(WholeFlat(context, found_serials),
                Flat((near * serials).eval()))
          << seed;
      EXPECT_EQ(WholeFlat(context, found_flows), Flat(flows)) << seed;
    }
    EXPECT_EQ(leaves, 0);
  }
}

TEST(VectorColumns, RefuseAMatrixOfAnotherWidth) {
  KdTree tree = BuildTree(World(), Matrix<double>::Zero(2, 3).eval());
  EXPECT_THAT([&] { tree.SetColumn(kVelocity, Matrix<double>::Zero(2, 2)); },
              Refuses("velocity"));
}

}  // namespace
}  // namespace copse::test
