#pragma once

#include <vector>

#include "copse/experiments/scaling.h"
#include "copse/framework/pass/grain_log.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {

// What a job costs on one thread of this machine.
struct Profile {
  std::int64_t points = 0;
  BuildTally built{};
  double other_seconds = 0;   // Neither in builds nor in grains.
  double serial_seconds = 0;  // Of those.
  // The steps of collectives outside builds, each up or down the ranks.
  std::int64_t collectives = 0;
  std::vector<TransferLog::Entry> transfers{};
  // The grains are small, in tree order, and list the pages that they read.
  std::vector<LoggedPass> passes{};
};

// On a context of one rank and one thread.
Profile TakeProfile(const Context& alone, const ScalingPlan& plan,
                    const Experiment& experiment);

double GrainSeconds(const LoggedPass& pass);

}  // namespace copse::internal
