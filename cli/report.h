#pragma once

#include <map>

#include "copse/cli/job.h"
#include "copse/comm/internal/traffic.h"

namespace copse::cli {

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
  // Of build and compute.
  double serial_seconds = 0;
  internal::Traffic traffic{};
};

// Of each phase, the slowest rank's time.
PhaseSeconds Slowest(const std::vector<RankFigures>& ranks);

// What tells whether a file has changed. The size is -1 if it is not there.
struct FileStamp {
  std::string path;
  std::int64_t bytes;
  std::int64_t modified;
};
std::vector<FileStamp> StampsOf(const Words& files);

// The text of report.json. `sources` are the input files before they were read,
// and `written` the job's files.
std::string ReportOf(const Job& job, const KernelRun& work,
                     const std::vector<RankFigures>& ranks,
                     const std::vector<FileStamp>& sources,
                     const std::vector<FileStamp>& written);

// Whether the job's output is there, whole, from the same options and input.
bool IsDone(const Job& job);

// What decides a job's work, by name: its options, and its files' stamps.
std::map<std::string, std::string> ConditionsOf(const Job& job);

}  // namespace copse::cli
