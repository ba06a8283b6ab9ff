#include <chrono>
#include <mutex>
#include <numeric>
#include <thread>

#include "copse/framework/run.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

constexpr int kPointsARank = 192;

struct RunLog {
  std::mutex mutex;
  std::vector<std::int64_t> ids;  // Of the queries run here, in order.
};

// Gives each query twice its id, and is slow on those from `slow_from`.
struct SkewedRule {
  using Result = std::int64_t;
  static constexpr int kDimensions = 1;

  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return PruneIf(true);
  }
  void BaseCase(const auto& /*pair*/, auto& /*result*/) const {}

  void Finish(const auto& query, auto& result) const {
    result += query.id() + query.id();
    const std::int64_t first = query.Min(query.id());
    if (first >= slow_from)
      std::this_thread::sleep_for(std::chrono::milliseconds(8));
    const auto ids = query.id().ToArray();
    const std::lock_guard lock(log->mutex);
    log->ids.insert(log->ids.end(), ids.begin(), ids.begin() + query.size());
  }

  std::int64_t slow_from;
  RunLog* log;
};

class Stealing : public testing::Test {
 protected:
  // Points 0, 1, 2, ... on a line. Expects each to be run once, and delivered.
  void RunSkewed(const Context& context, Scheduler scheduler,
                 std::int64_t slow_from, int owners = 0) {
    const Eigen::VectorXd xs =
        Eigen::VectorXd::LinSpaced(total_, 0, total_ - 1);
    const KdTree tree(context, ShareOf(context, xs), {.leaf_size = 8},
                      {.owners = owners});
    log_.ids.clear();
    statistics_ = {};
    const auto results = copse::Run(SkewedRule{slow_from, &log_}, tree, tree,
                                    {.scheduler = scheduler,
                                     .granularity = 24,
                                     .statistics = &statistics_});
    EXPECT_EQ(Whole(context, results), (2 * xs).cast<std::int64_t>());
    auto all = AllGather(context, log_.ids);
    std::ranges::sort(all);
    EXPECT_EQ(all, Flat(xs.cast<std::int64_t>().eval()));
    EXPECT_EQ(statistics_.queries, std::ssize(log_.ids));
  }

  const int total_ = kPointsARank * World().size();
  RunLog log_;
  Statistics statistics_;
};

TEST_F(Stealing, SpreadsASlowRanksGrainsAndRunsEachOnce) {
  for (const int threads : {1, 2}) {
    RunSkewed(World(threads), Scheduler::kCentroid, total_ - kPointsARank);
    EXPECT_EQ(AllReduce(World(), statistics_.stolen_grains) > 0,
              World().size() > 1);
  }
}

TEST_F(Stealing, GivesAThiefTheNearestUnfinishedGrain) {
  // All thieves lie below the slow rank, so each takes from its low end.
  const std::int64_t slow_from = total_ - kPointsARank;
  RunSkewed(World(), Scheduler::kCentroid, slow_from);
  std::erase_if(log_.ids, [&](std::int64_t id) { return id < slow_from; });
  if (World().rank() == World().size() - 1) log_.ids.clear();
  EXPECT_TRUE(std::ranges::is_sorted(log_.ids));
  const auto stolen = AllGather(World(), log_.ids);
  if (World().size() > 1) {
    EXPECT_THAT(stolen, testing::Contains(slow_from));
  }
}

TEST_F(Stealing, NeverHappensUnderTheStaticScheduler) {
  RunSkewed(World(), Scheduler::kStatic, total_ - kPointsARank);
  EXPECT_EQ(statistics_.stolen_grains, 0);
  EXPECT_EQ(statistics_.queries, kPointsARank);
}

TEST_F(Stealing, PutsRanksWithNoPointsToWork) {
  for (const Scheduler scheduler : {Scheduler::kCentroid, Scheduler::kSimple}) {
    RunSkewed(World(), scheduler, 0, /*owners=*/1);
    EXPECT_GT(statistics_.grains, 0);
    EXPECT_EQ(statistics_.preferred_grains(),
              World().rank() == 0 ? statistics_.grains : 0);
    EXPECT_EQ(statistics_.stolen_share_of_grains(),
              World().rank() == 0 ? 0 : 1);
    EXPECT_EQ(statistics_.stolen_share_of_queries(),
              World().rank() == 0 ? 0 : 1);
  }
}

}  // namespace
}  // namespace copse::test
