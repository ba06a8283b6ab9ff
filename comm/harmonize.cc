#include "copse/comm/harmonize.h"

#include <algorithm>
#include <thread>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/harmony.h"
#include "copse/comm/internal/host_share.h"
#include "copse/comm/internal/runtime.h"
#include "copse/comm/internal/shared_clock.h"

namespace copse {
namespace {

using internal::Harmony;
using internal::SharedClock;

constexpr double kOffsetsLastSeconds = 1;
constexpr double kSlackGrowth = 1.5;
constexpr double kLeastSlack = 1e-6;
constexpr double kMostSlack = 1;
// A wait may oversleep, so it ends at least this long before the deadline.
constexpr double kLeastSpinSeconds = 2e-3;
// A rank that leaves later than the slack, and than this, was held up.
constexpr double kLeastLateness = 100e-6;

struct Announcement {
  double deadline = 0;
  double slack = 0;
  bool measure_first = false;
};

double Longer(double a, double b) { return std::max(a, b); }

// On rank 0: the median time from its sending to the last rank's receiving.
double BroadcastSeconds(const Context& context, const SharedClock& clock) {
  std::vector<double> delays(5);
  for (double& delay : delays) {
    Reduce(context, std::vector{0});
    const double sent = Broadcast(context, std::vector{clock.Time()}).front();
    delay = clock.Time() - sent;
  }
  delays = AllReduce(context, delays, Longer);
  std::ranges::sort(delays);
  return delays[delays.size() / 2];
}

Announcement AgreeOnDeadline(const Context& context, SharedClock& clock,
                             Harmony& harmony) {
  for (bool just_measured = false;; just_measured = true) {
    const std::vector<int> misses =
        Reduce(context, std::vector<int>{std::exchange(harmony.missed, false)});
    Announcement next;
    if (context.rank() == 0) {
      if (misses[0] > 0) {
        harmony.slack = std::min(kMostSlack, harmony.slack * kSlackGrowth);
      }
      const bool stale = clock.Time() - clock.measured_at > kOffsetsLastSeconds;
      next = {clock.Time() + harmony.slack, harmony.slack,
              !just_measured && (misses[0] > 0 || stale || harmony.slack == 0)};
    }
    next = Broadcast(context, std::vector{next}).front();
    if (!next.measure_first) return next;
    clock.Measure(context.mailbox());
    if (next.slack == 0) {
      harmony.slack = Longer(kLeastSlack, 2 * BroadcastSeconds(context, clock));
    }
  }
}

}  // namespace

bool Harmonize(const Context& context) {
  if (context.size() == 1) return true;
  auto& clock = context.Attached<SharedClock>();
  auto& harmony = context.Attached<Harmony>();
  Announcement agreed;
  {
    const internal::Runtime::Call call(context.runtime());
    agreed = AgreeOnDeadline(context, clock, harmony);
    // Ranks that share a core wake in turn. A fixed margin would have the last
    // of them miss every deadline, however far the slack had grown.
    const double margin = Longer(kLeastSpinSeconds, agreed.slack / 2);
    context.runtime().Wait({"the wait for a common instant"}, [&] {
      return clock.Time() > agreed.deadline - margin;
    });
  }
  // Outside the call, whose end takes a varying time.
  const bool shares_its_core = context.host().ranks > context.host().cores;
  double now = clock.Time();
  const bool in_time = now <= agreed.deadline;
  for (; now < agreed.deadline; now = clock.Time()) {
    if (shares_its_core) std::this_thread::yield();
  }
  harmony.missed =
      !in_time || now - agreed.deadline > Longer(agreed.slack, kLeastLateness);
  return !harmony.missed;
}

}  // namespace copse
