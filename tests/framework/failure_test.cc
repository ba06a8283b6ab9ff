#include <malloc.h>

#include <filesystem>

#include "copse/framework/run.h"
#include "copse/tests/support/faulty_rule.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

constexpr Column<"key", std::int64_t> kEdgeKey;

struct HalvedEdges {
  using Result = LightestEdges<kEdgeKey>;
  using QueryColumns = Columns<kEdgeKey>;
  static constexpr int kDimensions = 1;

  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return PruneIf(false);
  }
  void BaseCase(const auto& pair, auto& edges) const {
    edges.OfferIf(true, pair, Distance(pair.distance.squared() / 4, false));
  }
};

TEST(Failure, AnEdgeShorterThanItsPairIsRefused) {
  KdTree tree = BuildTree(World(), ShareOf(World(), Line({1, 2, 4})));
  tree.SetOwnedValues(kEdgeKey,
                      Eigen::VectorX<std::int64_t>::Zero(tree.owned_points()));
  EXPECT_THAT(
      [&] { copse::Run(HalvedEdges(), tree, tree); },
      testing::ThrowsMessage<Error>(testing::HasSubstr("no less than")));
}

TEST(Failure, ARulesErrorReachesEveryRankAndTheContextWorksOn) {
  for (int seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed, {1});
    const auto place = static_cast<FaultyRule::Place>(1 + seed % 6);
    const double radius = drawn.SomeDistance(0);
    EXPECT_THAT(
        [&] {
          copse::Run(
              FaultyRule{Radius(radius), place, drawn.queries.rows() / 2 % 20},
              drawn.query_tree, drawn.tree, drawn.setting.run);
        },
        testing::ThrowsMessage<Error>(
            testing::HasSubstr("the rule's own words")));
    const auto counts = copse::Run(FaultyRule{Radius(radius)}, drawn.query_tree,
                                   drawn.tree, drawn.setting.run);
    EXPECT_EQ(
        WholeFlat(World(), counts.results),
        Flat((drawn.distances.array() <= radius).rowwise().count().eval()));
  }
}

std::int64_t EntriesOf(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

// Communicators are numbered from the lowest that is free.
int NextCommunicator() {
  MPI_Comm next = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &next);
  const int number = MPI_Comm_c2f(next);
  MPI_Comm_free(&next);
  return number;
}

TEST(Failure, TwoHundredRunsInARowLeakNothing) {
  const Eigen::VectorXd points =
      ShareOf(World(), Eigen::VectorXd::LinSpaced(3000, 0, 2999).eval());
  const auto held = [] {
    const struct mallinfo2 heap = mallinfo2();
    return std::array<std::int64_t, 4>{
        EntriesOf("/proc/self/task"), EntriesOf("/proc/self/fd"),
        NextCommunicator(),
        static_cast<std::int64_t>(heap.uordblks + heap.hblkhd)};
  };
  std::array<std::int64_t, 4> before{};
  for (int run = 0; run < 220; ++run) {
    if (run == 20) before = held();
    const Context context({.threads = 1});
    const KdTree tree = BuildTree(context, points);
    EXPECT_EQ(copse::Run(FaultyRule{Radius(1)}, tree, tree).global, 3000);
  }
  const auto after = held();
  EXPECT_LE(after[0], before[0] + 1)
      << "threads, of which the last may be ending";
  EXPECT_EQ(after[1], before[1]) << "files";
  EXPECT_EQ(after[2], before[2]) << "communicators";
  EXPECT_LT(after[3], before[3] + (256 << 10)) << "bytes";
}

}  // namespace
}  // namespace copse::test
