#pragma once

#include "copse/experiments/internal/network_model.h"
#include "copse/experiments/internal/profile.h"
#include "copse/experiments/internal/setting.h"

namespace copse::internal {

// Of memory that is not in the processor's caches.
double MeasureSecondsPerCopiedByte();

// The seconds of a profile's tree builds in a setting. The steps that one rank
// has no need of are timed here, on `alone`.
double ForecastBuild(const Context& alone, const Profile& profile,
                     const Setting& setting, const NetworkModel& costs);

// One step of a collective: up or down the tree of the ranks.
double CollectiveSeconds(int ranks, double bytes, const NetworkModel& costs);

}  // namespace copse::internal
