// The runtime and every kernel on 16 threads a rank, against one thread. The
// sets are just large enough for each loop over the points to be shared out.

#include <mutex>
#include <set>
#include <thread>

#include "copse/comm/threads.h"
#include "copse/formulas/over.h"
#include "copse/framework/batch.h"
#include "copse/io/generate.h"
#include "copse/kernels/dbscan.h"
#include "copse/kernels/fof.h"
#include "copse/kernels/hdbscan.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/leapfrog.h"
#include "copse/kernels/pairs.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

const Context& Crowd() {
  static const Context context({.threads = 16});
  return context;
}

const Context& Alone() {
  static const Context context({.threads = 1});
  return context;
}

KdTree TreeOf(const Context& context, std::int64_t points,
              const internal::TreeLayout& layout = {}) {
  const Matrix<double> drawn =
      Generate(context, {Sample::Kind::kClustered, points, 3});
  KdTree tree(context, drawn.leftCols(2), {}, layout);
  tree.SetColumn(kWeight, drawn.col(2).array() + 1);
  return tree;
}

// `kernel` gives a list of arrays.
template <class Kernel>
void ExpectAsOnOneThread(std::int64_t points, double tolerance, Kernel kernel,
                         const internal::TreeLayout& layout = {}) {
  const std::vector<Eigen::MatrixXd> found =
      kernel(TreeOf(Crowd(), points, layout));
  const std::vector<Eigen::MatrixXd> expected = kernel(TreeOf(Alone(), points));
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_TRUE(
        Whole(Alone(), Matrix<double>(found[i]))
            .isApprox(Whole(Alone(), Matrix<double>(expected[i])), tolerance))
        << i;
  }
}

template <class... Dense>
std::vector<Eigen::MatrixXd> Arrays(const Dense&... arrays) {
  return {arrays.template cast<double>()...};
}

TEST(ManyThreads, AllTakePart) {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  for (int turn = 0; turn < 100 && threads.size() < 16; ++turn) {
    ForRanges(Crowd(), 64, 1, [&](auto /*begin*/, auto /*end*/) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      const std::lock_guard lock(mutex);
      threads.insert(std::this_thread::get_id());
    });
  }
  EXPECT_GE(threads.size(), 16);
}

TEST(ManyThreads, Neighbours) {
  for (const auto scheduler : {Scheduler::kCentroid, Scheduler::kSimple}) {
    // With relays, and a cache that evicts.
    ExpectAsOnOneThread(
        20'000, 0,
        [&](const KdTree& tree) {
          const RunOptions run{.scheduler = scheduler, .cache_bytes = 0};
          const Neighbors nearest = Knn(tree, tree, {5}, run);
          const auto lists = RangeLists(tree, tree, {0.001}, run);
          return Arrays(nearest.indices, nearest.distances, lists.indices);
        },
        {.page_bytes = 1024, .most_direct_ranks = 2});
  }
}

TEST(ManyThreads, Products) {
  const auto nearest = [](const Context& context) {
    const KdTree tree = BuildTree(
        context, Generate(context, {Sample::Kind::kUniform, 1500, 16}));
    return WholeFlat(context, Knn(tree, tree, {3}).indices);
  };
  EXPECT_EQ(nearest(Crowd()), nearest(Alone()));
}

TEST(ManyThreads, AProgramsThreadsSearchOneTreeAtOnce) {
  if (Crowd().size() > 1) GTEST_SKIP() << "It is for a single rank.";
  const KdTree tree = TreeOf(Crowd(), 5000);
  const Matrix<double> points =
      Generate(Crowd(), {Sample::Kind::kUniform, 200, 2});
  const PairSet near = Over(tree, tree).Where([](const auto& pair) {
    return pair.distance <= 0.05 && pair.reference[kWeight] > 1.5;
  });
  const PreparedKde density(tree, {.bandwidth = 0.01});
  const auto search = [&](int count) {
    const KdTree queries = BuildQueries(tree, points.topRows(count));
    return Arrays(Knn(queries, tree, {4}).indices,
                  RangeLists(queries, tree, {0.01}).indices,
                  near.For(queries).Count(), density.Run(queries));
  };
  constexpr std::array kCounts = {1, 7, 40, 200};
  std::array<std::vector<Eigen::MatrixXd>, 8> found;
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < found.size(); ++i) {
      threads.emplace_back([&, i] {
        for (int turn = 0; turn < 5; ++turn) found[i] = search(kCounts[i % 4]);
      });
    }
  }
  for (std::size_t i = 0; i < found.size(); ++i)
    EXPECT_EQ(found[i], search(kCounts[i % 4]));
}

TEST(ManyThreads, Sums) {
  ExpectAsOnOneThread(20'000, 1e-3, [](const KdTree& tree) {
    const PairCounts pairs = CountPairs(tree, tree, {{0, 0.001, 0.002}});
    return Arrays(pairs.counts, pairs.weighted,
                  RangeCounts(tree, tree, {0.001}),
                  Kde(tree, tree, {.bandwidth = 3e-4}));
  });
}

TEST(ManyThreads, Groups) {
  ExpectAsOnOneThread(
      Crowd().size() == 1 ? 70'000 : 50'000, 1e-12, [](const KdTree& tree) {
        const FofGroups groups = Fof(tree, {0.001});
        return Arrays(groups.labels, groups.masses, groups.centers,
                      Dbscan(tree, {0.001, 5}).labels);
      });
}

TEST(ManyThreads, Hierarchy) {
  ExpectAsOnOneThread(Crowd().size() == 1 ? 40'000 : 20'000, 0,
                      [](const KdTree& tree) {
                        const HdbscanClusters clusters = Hdbscan(tree, {5, 2});
                        return Arrays(clusters.labels, clusters.probabilities);
                      });
}

TEST(ManyThreads, Orbits) {
  ExpectAsOnOneThread(18'000, 1e-6, [](KdTree tree) {
    const Matrix<double> still = Matrix<double>::Zero(tree.given_points(), 2);
    const Orbits orbits = Leapfrog(tree, still, {1, 1e-5, {0.01, 1}});
    return Arrays(InGivenOrder(tree, orbits).positions);
  });
}

TEST(ManyThreads, HelpersInABatch) {
  const auto total = [](const Context& context, std::int64_t points) {
    const KdTree tree = TreeOf(context, points);
    return AllReduce(context, RangeCounts(tree, tree, {0.004}).sum());
  };
  std::vector<BatchJob> jobs;
  for (const std::int64_t points : {20'000, 100, 200}) {
    jobs.push_back(
        {[=, expected = total(Alone(), points)](const Context& group) {
          EXPECT_EQ(total(group, points), expected);
        }});
  }
  for (const JobOutcome& job : RunBatch(Crowd(), jobs).jobs)
    EXPECT_EQ(job.error, std::nullopt);
}

}  // namespace
}  // namespace copse::test
