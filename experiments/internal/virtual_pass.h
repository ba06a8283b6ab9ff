#pragma once

#include "copse/experiments/internal/network_model.h"
#include "copse/experiments/internal/setting.h"
#include "copse/experiments/internal/stand_in.h"

namespace copse::internal {

struct PassForecast {
  double seconds = 0;
  std::vector<double> busy_seconds{};  // For each rank, over its threads.
  std::int64_t points = 0;             // Of the grains that ran.
  std::int64_t stolen_points = 0;
  double bytes_fetched = 0;
  double messages = 0;  // Sent by all ranks, but for collectives.
  double bytes = 0;
  std::int64_t most_asked = 0;
  std::int64_t most_answered = 0;
};

// Drives the scheduler's own queues and seekers in virtual time.
PassForecast ForecastPass(StandIn& data, const Setting& setting,
                          int granularity, const NetworkModel& costs);

}  // namespace copse::internal
