#pragma once

#include <cstdint>
#include <functional>

#include "copse/scheduler/policy.h"
#include "copse/scheduler/statistics.h"

namespace copse {

// Says how a rule is run. None of these options changes an exact result. The
// scheduler must be the same on all ranks, but the others may differ.
struct RunOptions {
  Scheduler scheduler = Scheduler::kCentroid;
  // Sets the size of a grain, which is the subtree of queries that one thread
  // runs. It has at most (the rank's points) / (granularity x threads) queries.
  int granularity = 12;
  // The size of each rank's cache for pages of other ranks' trees. It is
  // raised, if need be, to hold a few pages for each thread.
  std::int64_t cache_bytes = std::int64_t{256} << 20;
  // If set, this rank's figures are added to it.
  Statistics* statistics = nullptr;
  // If set, it is called on rank 0 with the fraction of the queries that are
  // done. That happens a few times a second, and with 1 at the end. The calls
  // may come from any thread, but only one at a time.
  std::function<void(double)> progress{};
  // If set, it is called after each grain with this rank's figures for the pass
  // so far. The calls may come from any thread, but only one at a time.
  std::function<void(const Statistics&)> after_grain{};
};

}  // namespace copse
