#include <filesystem>
#include <fstream>

#include "copse/base/internal/control_groups.h"
#include "copse/base/internal/host.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

namespace fs = std::filesystem;

// A folder that stands for "/", with these files in it.
fs::path RootWith(const std::map<std::string, std::string>& files) {
  fs::path root =
      fs::path(testing::TempDir()) / ("root" + std::to_string(World().rank()));
  fs::remove_all(root);
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  return root;
}

TEST(ControlGroups, Version1GivesTheTightestLimitsAbove) {
  const fs::path root = RootWith(
      {{"proc/self/cgroup",
        "7:cpuset:/other\n5:memory:/slurm/job\n3:cpu,cpuacct:/slurm/job\n0::/"
        "\n"},
       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
       {"sys/fs/cgroup/cpu/slurm/job/cpu.cfs_quota_us", "250000\n"},
       {"sys/fs/cgroup/cpu/slurm/job/cpu.cfs_period_us", "100000\n"},
       {"sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "5000\n"},
       {"sys/fs/cgroup/memory/slurm/memory.stat", "rss 1\ntotal_rss 800\n"},
       {"sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes",
        "9223372036854771712\n"}});
  EXPECT_EQ(internal::CoresOfControlGroups(root), 3);
  EXPECT_EQ(internal::MemoryOfControlGroups(root), 4200);
}

TEST(ControlGroups, Version2GivesTheTightestLimitsAbove) {
  const fs::path root =
      RootWith({{"proc/self/cgroup", "0::/pod/box\n"},
                {"sys/fs/cgroup/pod/cpu.max", "200000 100000\n"},
                {"sys/fs/cgroup/pod/memory.max", "max\n"},
                {"sys/fs/cgroup/pod/box/cpu.max", "max 100000\n"},
                {"sys/fs/cgroup/pod/box/memory.max", "900\n"},
                {"sys/fs/cgroup/pod/box/memory.stat", "anon 100\nfile 700\n"}});
  EXPECT_EQ(internal::CoresOfControlGroups(root), 2);
  EXPECT_EQ(internal::MemoryOfControlGroups(root), 800);
  EXPECT_EQ(internal::CoresOfControlGroups(root / "none"), std::nullopt);
}

TEST(RequireMemory, AddsUpWhatTheRanksOfAHostAskFor) {
  if (World().size() == 1) GTEST_SKIP() << "one rank has the whole host";
  const double most = 0.7 * internal::MemoryOfHost();
  EXPECT_NO_THROW(
      RequireMemory(World(), World().rank() == 0 ? most : 0, "the hierarchy"));
  EXPECT_THAT([&] { RequireMemory(World(), most, "the table"); },
              Refuses("on the host of rank 0, which has"));
}

}  // namespace
}  // namespace copse::test
