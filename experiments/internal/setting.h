#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "copse/comm/internal/traffic.h"
#include "copse/experiments/scaling.h"

namespace copse::internal {

// `Scale` tells its ranks their setting, and a folder in which to answer.
inline constexpr const char* kSettingVariable = "COPSE_TRIAL";
inline constexpr const char* kFolderVariable = "COPSE_TRIAL_FOLDER";

struct Setting {
  std::int64_t cores() const { return std::int64_t{ranks} * threads; }

  int ranks = 1;
  int threads = 1;
  Scheduler scheduler = Scheduler::kCentroid;
  double growth = 1;
};

// What a setting took, or is predicted to take.
struct Timing {
  std::int64_t points = 0;
  double seconds = 0;
  double fastest_seconds = 0;
  double slowest_seconds = 0;
  double build_seconds = 0;
  double busy_seconds = 0;  // In grains: the mean over the ranks' threads.
  double idle_seconds = 0;
  double imbalance = 1;  // The busiest rank's time in grains, over the mean.
  double stolen_share = 0;
  std::int64_t bytes_fetched = 0;
  double serial_seconds = 0;
  Traffic build_traffic{};  // Of all ranks.
  Traffic compute_traffic{};

  // Measured only.
  std::int64_t peak_rss_bytes = 0;
  int missed_starts = 0;
  bool oversubscribed = false;
  bool same_answer = true;

  // Predicted only: in one pass, the most requests for work that a rank makes,
  // and that one answers.
  std::int64_t most_asked = 0;
  std::int64_t most_answered = 0;
};

// By scheduler, and then by cores. Throws InputError for a bad plan.
std::vector<Setting> SettingsOf(const ScalingPlan& plan, int most_ranks);

// Such as "4 ranks of 1 thread, centroid".
std::string Describe(const Setting& setting);

}  // namespace copse::internal
