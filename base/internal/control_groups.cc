#include "copse/base/internal/control_groups.h"

#include <algorithm>
#include <fstream>
#include <vector>

namespace copse::internal {
namespace {

namespace fs = std::filesystem;

// The folders of the groups that bind this process for one controller, and of
// all groups above them. A container may show only the top one.
std::vector<fs::path> GroupsFor(const std::string& controller,
                                const fs::path& root) {
  std::vector<fs::path> groups;
  std::ifstream file(root / "proc/self/cgroup");
  // A line is NUMBER:CONTROLLERS:/PATH. Version 2 names no controllers.
  for (std::string number, controllers, path;
       std::getline(file, number, ':') &&
       std::getline(file, controllers, ':') && std::getline(file, path);) {
    if (!controllers.empty() &&
        (',' + controllers + ',').find(',' + controller + ',') ==
            std::string::npos) {
      continue;
    }
    groups.push_back(root / "sys/fs/cgroup" /
                     (controllers.empty() ? "" : controller));
    for (const fs::path& part : fs::path(path).relative_path())
      groups.push_back(groups.back() / part);
  }
  return groups;
}

}  // namespace

std::optional<int> CoresOfControlGroups(const fs::path& root) {
  std::optional<int> least;
  for (const fs::path& group : GroupsFor("cpu", root)) {
    std::int64_t quota = NumberIn(group / "cpu.cfs_quota_us").value_or(0);
    std::int64_t period = NumberIn(group / "cpu.cfs_period_us").value_or(0);
    std::ifstream(group / "cpu.max") >> quota >> period;
    if (quota <= 0 || period <= 0) continue;  // No quota is -1, or "max".
    const auto cores = static_cast<int>((quota + period - 1) / period);
    least = std::min(cores, least.value_or(cores));
  }
  return least;
}

std::optional<std::int64_t> MemoryOfControlGroups(const fs::path& root) {
  std::optional<std::int64_t> least;
  for (const fs::path& group : GroupsFor("memory", root)) {
    for (const auto& [file, held] : {std::pair("memory.max", "anon"),
                                     {"memory.limit_in_bytes", "total_rss"}}) {
      const auto limit = NumberIn(group / file);
      if (!limit) continue;
      const std::int64_t left =
          *limit - NumberIn(group / "memory.stat", held).value_or(0);
      least = std::min(left, least.value_or(left));
    }
  }
  return least;
}

std::optional<std::int64_t> NumberIn(const fs::path& path,
                                     const std::string& key) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace copse::internal
