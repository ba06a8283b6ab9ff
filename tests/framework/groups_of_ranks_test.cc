// The phonebook and batches, on real ranks.

#include <malloc.h>

#include "copse/base/internal/workers.h"
#include "copse/comm/internal/runtime.h"
#include "copse/framework/batch.h"
#include "copse/tests/support/faulty_rule.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

TEST(Phonebook, ServesEveryRequestAndAnswersAllAtTheEnd) {
  const Context& world = World();
  const int last = world.size() - 1;
  Phonebook book(world);
  if (world.rank() < last) book.Register(world.rank() % 2 * 5);
  Barrier(world);
  int served = 0;
  if (world.rank() < last) {
    while (const auto assignment = book.AwaitAssignment()) {
      EXPECT_EQ(assignment->client, last);
      ++served;
    }
  } else {
    EXPECT_THROW(book.AwaitAssignment(), Error);
    EXPECT_EQ(std::ssize(book.Workers(5)), last / 2);
    EXPECT_EQ(book.HighestGroup().value_or(-1), last > 1 ? 5 : last - 1);
    for (int i = 0; i < 20 && last > 0; ++i) {
      EXPECT_LT(book.RequestWorker(0, static_cast<Priority>(i % 2)).value(),
                last);
    }
    book.ShutDown();
    EXPECT_EQ(book.RequestWorker(0), std::nullopt);
  }
  EXPECT_EQ(AllReduce(world, served), last > 0 ? 20 : 0);
}

TEST(Phonebook, ForgetsAWorkerThatLeavesAndMovesNoneOnceStopped) {
  Phonebook book(World());
  book.StopMoves();
  book.Register(3);
  if (World().rank() > 0) book.Unregister();
  Barrier(World());
  EXPECT_THAT(book.Workers(3), testing::ElementsAre(0));
  EXPECT_THAT(book.Moves(), testing::IsEmpty());
}

// Points a unit apart have three within that radius, and two at the ends.
BatchJob CountOnALine(std::int64_t points, FaultyRule::Place fault = {}) {
  return {[=](const Context& group) {
    const Matrix<double> line =
        Eigen::VectorXd::LinSpaced(points, 1, static_cast<double>(points));
    const KdTree tree = BuildTree(group, ShareOf(group, line));
    const auto found = copse::Run(FaultyRule{Radius(1), fault}, tree, tree);
    EXPECT_EQ(AllReduce(group, found.results.sum()), 3 * points - 2);
  }};
}

TEST(Batch, AJobThatFailsIsReportedAndTheOthersFinish) {
  const BatchOutcome outcome = RunBatch(
      World(), {CountOnALine(100, FaultyRule::kFinish),
                CountOnALine(50),
                {[](const Context& /*group*/) { throw InputError("bad"); }}});
  EXPECT_THAT(outcome.jobs[0].error.value(), testing::HasSubstr("own words"));
  EXPECT_FALSE(outcome.jobs[0].bad_input);
  EXPECT_EQ(outcome.jobs[1].error, std::nullopt);
  EXPECT_TRUE(outcome.jobs[2].bad_input);
}

TEST(Batch, LowJobsStartLast) {
  std::vector<int> started;
  std::vector<BatchJob> jobs;
  for (const int job : {0, 1, 2, 3}) {
    jobs.push_back(
        {[&, job](const Context& /*group*/) { started.push_back(job); },
         job % 2 == 0 ? Priority::kLow : Priority::kHigh});
  }
  RunBatch(World(), jobs, {.min_group_size = 100});
  EXPECT_THAT(started, testing::ElementsAre(1, 3, 0, 2));
}

TEST(Batch, TwoHundredJobsLeakNothing) {
  const Context& world = World();
  // A communicator's Fortran handle is the lowest that is free.
  const auto free_handle = [] {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    const MPI_Fint handle = MPI_Comm_c2f(copy);
    MPI_Comm_free(&copy);
    return handle;
  };
  const auto free_tag = [&] {
    internal::Tags& tags = world.runtime().tags();
    const int tag = tags.Reserve("probe");
    tags.Release(tag);
    return tag;
  };
  const std::vector<BatchJob> jobs(200, CountOnALine(2000));
  const BatchOptions options{.min_group_size = 2};
  RunBatch(world, jobs, options);
  const std::tuple before(free_handle(), free_tag());
  const std::size_t bytes = mallinfo2().uordblks;
  for (const JobOutcome& job : RunBatch(world, jobs, options).jobs)
    EXPECT_EQ(job.error, std::nullopt);
  EXPECT_EQ(std::tuple(free_handle(), free_tag()), before);
  // One tree a job would be 4 MB.
  EXPECT_LT(mallinfo2().uordblks, bytes + (1 << 20));
  world.CheckAllReceived();
}

}  // namespace
}  // namespace copse::test
