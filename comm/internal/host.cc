#include "copse/comm/internal/host.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "copse/comm/internal/byte_collectives.h"
#include "copse/comm/internal/rank_state.h"

namespace copse::internal {
namespace {

namespace fs = std::filesystem;

// The folders of this process's cgroup (version 2) and of those above it.
std::vector<fs::path> ControlGroups() {
  std::vector<fs::path> groups = {"/sys/fs/cgroup"};
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("0::/")) continue;
    for (const fs::path& part : fs::path(line.substr(4))) {
      groups.push_back(groups.back() / part);
    }
  }
  return groups;
}

// The number after `key` in a file of words, or with no key its first word.
std::optional<std::int64_t> NumberIn(const fs::path& path,
                                     const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

int CoresAllowed() {
  auto cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  for (const fs::path& group : ControlGroups()) {
    double quota = 0;
    double period = 0;
    if (std::ifstream(group / "cpu.max") >> quota >> period) {
      cores = std::min(cores, static_cast<int>(std::ceil(quota / period)));
    }
  }
  return cores;
}

struct Placement {
  std::size_t host;
  cpu_set_t affinity;
  int cores;
};

Placement PlacementOfThisRank() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  Placement placement{
      std::hash<std::string>()(name.data()), {}, CoresAllowed()};
  sched_getaffinity(0, sizeof(cpu_set_t), &placement.affinity);
  return placement;
}

// Each core is divided among the ranks that may run on it.
void ShareOut(const std::map<int, Placement>& host,
              std::map<int, Bytes>& shares) {
  std::vector<int> users(CPU_SETSIZE);
  for (const auto& [rank, placement] : host) {
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &placement.affinity)) ++users[cpu];
    }
  }
  const auto ranks = static_cast<int>(host.size());
  std::map<int, int> threads;
  int all_threads = 0;
  for (const auto& [rank, placement] : host) {
    double share = 1e-6;  // Lifts three thirds to a whole.
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &placement.affinity)) share += 1.0 / users[cpu];
    }
    threads[rank] =
        std::max(1, std::min(static_cast<int>(share), placement.cores / ranks));
    all_threads += threads[rank];
  }
  for (const auto& [rank, placement] : host) {
    shares[rank] =
        Pack(HostShare{ranks, placement.cores, threads[rank], all_threads});
  }
}

}  // namespace

HostShare MeasureHostShare(RankState& state) {
  // The ranks of a host meet at a rank chosen by its name, so that none has to
  // hear from all.
  const Placement mine = PlacementOfThisRank();
  std::map<int, Bytes> outgoing;
  outgoing[static_cast<int>(mine.host % state.roster.size)] = Pack(mine);
  std::map<std::size_t, std::map<int, Placement>> hosts;
  for (const Message& message :
       ExchangeBytes(state, std::move(outgoing), "start-up")) {
    const auto placement = Reader(message.bytes).Read<Placement>();
    hosts[placement.host][message.source] = placement;
  }
  std::map<int, Bytes> shares;
  for (const auto& [name, host] : hosts) ShareOut(host, shares);
  const auto answer = ExchangeBytes(state, std::move(shares), "start-up");
  return Reader(answer.front().bytes).Read<HostShare>();
}

std::int64_t AvailableMemory(int ranks) {
  std::int64_t available = std::numeric_limits<std::int64_t>::max();
  if (const auto kib = NumberIn("/proc/meminfo", "MemAvailable:")) {
    available = *kib * 1024;
  }
  for (const fs::path& group : ControlGroups()) {
    if (const auto limit = NumberIn(group / "memory.max")) {
      const auto held = NumberIn(group / "memory.stat", "anon").value_or(0);
      available = std::min(available, *limit - held);
    }
  }
  available /= ranks;
  if (rlimit limit{};
      getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    const auto mapped =
        NumberIn("/proc/self/status", "VmSize:").value_or(0) * 1024;
    available =
        std::min(available, static_cast<std::int64_t>(limit.rlim_cur) - mapped);
  }
  return available;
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
