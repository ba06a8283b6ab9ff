// Scheduler, cache and termination, while messages are delayed and reordered.

#include "copse/comm/internal/thread_ranks.h"
#include "copse/framework/checker/awkward_points.h"
#include "copse/kernels/knn.h"
#include "copse/tests/support/faulty_rule.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

TEST(Reordering, EveryGrainRunsOnceAndEveryPassEnds) {
  std::atomic<std::int64_t> stolen = 0;
  for (int seed = 0; seed < 300; ++seed) {
    const int ranks = Draw(seed, 0, 2, 6);
    const Matrix<double> points =
        internal::AwkwardPoints(seed, Draw(seed, 1, 2, 300), 1);
    Matrix<double> distances = AllDistances(points, points);
    const auto counts =
        Flat((distances.array() <= 0.1).rowwise().count().eval());
    distances.diagonal().fill(kInfinity);
    const auto nearest = Flat(distances.rowwise().minCoeff().eval());

    const auto body = [&](const Context& context) {
      const KdTree tree(context, ShareOf(context, points),
                        {.leaf_size = Draw(seed, 2, 1, 9)},
                        {Draw(seed, 3, 1, ranks), Draw(seed, 4, 0, 3), 1024,
                         Draw(seed, 8, 1, 6)});
      Statistics statistics;
      const RunOptions options{static_cast<Scheduler>(Draw(seed, 5, 0, 4) % 3),
                               Draw(seed, 6, 1, 12), Draw(seed, 7, 0, 1) << 20,
                               &statistics};
      if (seed % 4 == 0) {
        EXPECT_THROW(copse::Run(FaultyRule{Radius(0.1), FaultyRule::kFinish, 1},
                                tree, tree, options),
                     Error);
      }
      const auto found =
          copse::Run(FaultyRule{Radius(0.1)}, tree, tree, options);
      EXPECT_EQ(found.global, points.rows()) << seed;
      EXPECT_EQ(WholeFlat(context, found.results), counts) << seed;
      EXPECT_EQ(WholeFlat(context, Knn(tree, tree, {1}, options).distances),
                nearest)
          << seed;
      stolen += statistics.stolen_grains;
    };
    internal::RunThreadRanks(
        {ranks, {1 + seed % 2, 30}, 3e-4, static_cast<std::uint64_t>(seed)},
        body);
  }
  EXPECT_GT(stolen, 300);
}

}  // namespace
}  // namespace copse::test
