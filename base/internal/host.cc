#include "copse/base/internal/host.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "copse/base/internal/control_groups.h"

namespace copse::internal {

int CoresOfHost() {
  const auto cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::min(cores, CoresOfControlGroups().value_or(cores));
}

double MemoryOfHost() {
  const auto kib = NumberIn("/proc/meminfo", "MemAvailable:");
  const std::int64_t available =
      kib ? *kib * 1024 : std::numeric_limits<std::int64_t>::max();
  return static_cast<double>(
      std::min(available, MemoryOfControlGroups().value_or(available)));
}

double MemoryOfProcess() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  const auto mapped = NumberIn("/proc/self/status", "VmSize:").value_or(0);
  return static_cast<double>(limit.rlim_cur) -
         static_cast<double>(mapped * 1024);
}

std::string ProcessorName() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

std::int64_t PeakResidentBytes() {
  return NumberIn("/proc/self/status", "VmHWM:").value_or(0) * 1024;
}

}  // namespace copse::internal
