#include "copse/comm/harmonize.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>

#include "copse/comm/internal/harmony.h"
#include "copse/comm/internal/runtime.h"
#include "copse/comm/internal/shared_clock.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using internal::Harmony;
using internal::Now;
using internal::SharedClock;

// The ranks share a host, so `Now` is the truth that their clocks stray from.
class Harmonizing : public testing::Test {
 protected:
  void SetUp() override {
    if (context_.size() == 1) GTEST_SKIP() << "one rank has no offset";
    const double start = Broadcast(context_, std::vector{Now()}).front();
    const int rank = context_.rank();
    clock_.own = [this, start, rank] {
      double time = Now() - start;
      if (tick_ > 0) time -= std::fmod(time, tick_);
      return time * (1 + 1e-4 * rank) + 7.5 * rank * (rank - 1.5) + jump_;
    };
    truth_ = [this, start] { return Now() - start + jump_; };
  }

  // An offset errs by half a round trip a round, and this host may be busy.
  static constexpr double kLeeway = 0.1;

  const Context context_{{.threads = 1, .timeout_seconds = 60}};
  SharedClock& clock_ = context_.Attached<SharedClock>();
  Harmony& harmony_ = context_.Attached<Harmony>();
  std::atomic<double> jump_ = 0;
  std::atomic<double> tick_ = 0;
  std::function<double()> truth_;
};

TEST_F(Harmonizing, ClocksThatAreSecondsApartComeToAgree) {
  clock_.Measure(context_.mailbox());
  const double before = truth_();
  const double shared = clock_.Time();
  EXPECT_GT(shared, before - kLeeway);
  EXPECT_LT(shared, truth_() + kLeeway);
}

TEST_F(Harmonizing, NoRankLeavesBeforeTheDeadline) {
  std::ignore = Harmonize(context_);
  harmony_.slack = 3 * kLeeway;
  if (context_.rank() == context_.size() - 1)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  const double arrived = truth_();
  std::ignore = Harmonize(context_);
  const double left = truth_();
  EXPECT_GT(left, std::ranges::max(AllGather(context_, std::vector{arrived})) +
                      2 * kLeeway);
}

TEST_F(Harmonizing, OffsetsAreMeasuredAgainOnlyWhenOldOrAfterAMiss) {
  std::ignore = Harmonize(context_);
  const auto measures = [&](bool after_miss, double age) {
    harmony_ = {0.002, after_miss && context_.rank() == 1};
    clock_.measured_at = clock_.Time() - age;
    const int before = clock_.measurements;
    std::ignore = Harmonize(context_);
    return clock_.measurements - before;
  };
  EXPECT_EQ(measures(false, -100), 0);
  EXPECT_EQ(measures(false, 1.01), 1);
  EXPECT_EQ(harmony_.slack, 0.002);
  EXPECT_EQ(measures(true, -100), 1);
  EXPECT_DOUBLE_EQ(harmony_.slack, context_.rank() == 0 ? 0.003 : 0.002);
}

TEST_F(Harmonizing, ALongSlackMakesUpForARankThatWakesLate) {
  std::ignore = Harmonize(context_);
  // Rank 0 sees the time only every 50 ms, as if others had its core meanwhile.
  if (context_.rank() == 0) tick_ = 0.05;
  int met = 0;
  for (int tries = 0; tries < 5 && met == 0; ++tries) {
    harmony_ = {0.625, false};
    clock_.measured_at = clock_.Time() + 100;
    met = Broadcast(context_, std::vector{+Harmonize(context_)}).front();
  }
  EXPECT_EQ(met, 1);
}

TEST_F(Harmonizing, ARankWhoseClockIsPastTheDeadlineSaysSo) {
  std::ignore = Harmonize(context_);
  harmony_.missed = false;
  clock_.measured_at = clock_.Time() + 100;
  if (context_.rank() == 1) jump_ = 50;
  const bool met = Harmonize(context_);
  EXPECT_FALSE(context_.rank() == 1 && met);
  // The miss has the offset mended.
  std::ignore = Harmonize(context_);
  const double of_first =
      Broadcast(context_, std::vector{clock_.Time()}).front();
  EXPECT_NEAR(clock_.Time(), of_first, 25);
  EXPECT_EQ(World().Attached<SharedClock>().measurements, 0);
}

}  // namespace
}  // namespace copse::test
