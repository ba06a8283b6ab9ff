#pragma once

#include <cstdint>
#include <functional>

#include "copse/scheduler/policy.h"
#include "copse/scheduler/statistics.h"

namespace copse {

// How a rule is run. None of these changes an exact result. The scheduler must
// be the same on all ranks, and the rest may differ.
struct RunOptions {
  Scheduler scheduler = Scheduler::kCentroid;
  // A grain holds at most (the rank's points) / (granularity x threads).
  int granularity = 12;
  // For other ranks' pages, on each rank. Raised to a few pages a thread.
  std::int64_t cache_bytes = std::int64_t{256} << 20;
  // If set, this rank's figures are added to it.
  Statistics* statistics = nullptr;
  // If set, called on rank 0 with the share of queries done: a few times a
  // second, from any one thread at a time, and with 1 at the end.
  std::function<void(double)> progress{};
  // If set, called after each grain with this rank's figures for the pass so
  // far, from any one thread at a time.
  std::function<void(const Statistics&)> after_grain{};
};

}  // namespace copse
