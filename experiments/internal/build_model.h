#pragma once

#include "copse/experiments/internal/collective_model.h"
#include "copse/experiments/internal/profile.h"
#include "copse/experiments/internal/setting.h"

namespace copse::internal {

struct BuildForecast {
  Cost cost{};
  double serial_seconds = 0;  // Of those in `cost`.
};

// A profile's tree builds in a setting. `alone` has one rank and one thread.
BuildForecast ForecastBuild(const Context& alone, const Profile& profile,
                            const Setting& setting, const NetworkModel& costs);

}  // namespace copse::internal
