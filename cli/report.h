#pragma once

#include "copse/cli/job.h"

namespace copse::cli {

inline constexpr std::string_view kVersion = "0.1.0";

struct PhaseSeconds {
  double read = 0;
  double build = 0;
  double compute = 0;
  double write = 0;
};

struct RankFigures {
  int threads = 0;
  std::int64_t owned_points = 0;
  std::int64_t peak_rss_bytes = 0;
  PhaseSeconds seconds{};
  Statistics statistics{};
};

// Of each phase, the slowest rank's time.
PhaseSeconds Slowest(const std::vector<RankFigures>& ranks);

// The text of report.json.
std::string ReportOf(const Job& job, const Inputs& inputs,
                     const std::vector<RankFigures>& ranks);

}  // namespace copse::cli
