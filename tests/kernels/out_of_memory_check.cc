// Each large allocation of the last rank fails in turn. The linker sends the
// library's allocations through the functions below.

#include <cstddef>
#include <new>
#include <string>
#include <utility>

#include "copse/kernels/dbscan.h"
#include "copse/kernels/fof.h"
#include "copse/kernels/gravity.h"
#include "copse/kernels/hdbscan.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/outliers.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/ranks.h"

namespace {

std::int64_t points_per_rank = 0;

// Counts down to the allocation that fails, if it is above 0.
thread_local int allocations_to_go = 0;

// Large ones have at least a number for each point, which no message has here.
bool Fails(std::size_t bytes) {
  return allocations_to_go > 0 &&
         bytes >= points_per_rank * sizeof(std::int32_t) &&
         --allocations_to_go == 0;
}

}  // namespace

void* RealMalloc(std::size_t bytes) asm("__real_malloc");
void* RealNew(std::size_t bytes) asm("__real__Znwm");
void* FailingMalloc(std::size_t bytes) asm("__wrap_malloc");
void* FailingNew(std::size_t bytes) asm("__wrap__Znwm");
void* RealBlock(std::size_t bytes) asm(
    "__real__ZN5copse8internal13AllocateBlockEm");
void* FailingBlock(std::size_t bytes) asm(
    "__wrap__ZN5copse8internal13AllocateBlockEm");

void* FailingMalloc(std::size_t bytes) {
  return Fails(bytes) ? nullptr : RealMalloc(bytes);
}
void* FailingNew(std::size_t bytes) {
  return Fails(bytes) ? throw std::bad_alloc() : RealNew(bytes);
}
void* FailingBlock(std::size_t bytes) {
  return Fails(bytes) ? throw std::bad_alloc() : RealBlock(bytes);
}

namespace copse::test {
namespace {

void ExpectErrorsOnAllRanks(const char* name,
                            const std::function<void()>& call) {
  SCOPED_TRACE(name);
  const Context& context = World();
  for (int nth = 1;; ++nth) {
    allocations_to_go = context.rank() + 1 == context.size() ? nth : 0;
    std::string message;
    try {
      call();
    } catch (const Error& error) {
      message = error.what();
    } catch (const std::bad_alloc&) {
      context.Abort(std::string(name) + " ran out of memory on one rank alone");
    }
    if (AllReduce(context, std::exchange(allocations_to_go, 0)) > 0) {
      EXPECT_EQ(message, "");
      EXPECT_GT(nth, 1);
      return;
    }
    EXPECT_THAT(message, testing::HasSubstr("out of memory")) << nth;
  }
}

// Each rank gives the stretch of a line that it will own. The stretches lie far
// apart, so that no page is sent.
Matrix<double> StretchOf(std::int64_t count) {
  points_per_rank = count;
  const auto first = World().rank() * 1e9;
  return Eigen::VectorXd::LinSpaced(count, 0, static_cast<double>(count - 1))
             .array() +
         first;
}

TEST(OutOfMemory, InBuildingATreeIsAnErrorOnAllRanks) {
  // So many that the samples for the splits do not count as large.
  const Matrix<double> points = StretchOf(1'000'000);
  ExpectErrorsOnAllRanks("BuildTree", [&] { BuildTree(World(), points); });
}

TEST(OutOfMemory, InAKernelIsAnErrorOnAllRanks) {
  const Matrix<double> points = StretchOf(16'000);
  const Eigen::VectorXd weights = points.array() + 1;
  const RunOptions run{.scheduler = Scheduler::kStatic};
  KdTree tree = BuildTree(World(), points);

  ExpectErrorsOnAllRanks("Gravity", [&] { Gravity(tree, {.theta = 1}, run); });
  ExpectErrorsOnAllRanks("SetColumn",
                         [&] { tree.SetColumn(kWeight, weights); });
  ExpectErrorsOnAllRanks("Scaled", [&] { tree.ScaledByPowerOfTwo(1); });
  ExpectErrorsOnAllRanks("RangeLists",
                         [&] { RangeLists(tree, tree, {1}, run); });
  ExpectErrorsOnAllRanks("Kde", [&] {
    Kde(tree, tree, {.bandwidth = 0.1, .leave_one_out = true}, run);
  });
  ExpectErrorsOnAllRanks("Fof", [&] { Fof(tree, {0.5}, run); });
  ExpectErrorsOnAllRanks("Dbscan", [&] { Dbscan(tree, {0.5, 1}, run); });
  for (const auto method :
       {OutlierMethod::kStatistical, OutlierMethod::kLocalOutlierFactor})
    ExpectErrorsOnAllRanks("Outliers", [&] {
      Outliers(tree, {2, method}, run);
    });
  // On more ranks, its edges travel in large messages.
  if (World().size() == 1)
    ExpectErrorsOnAllRanks("Hdbscan", [&] { Hdbscan(tree, {2}, run); });
}

}  // namespace
}  // namespace copse::test
