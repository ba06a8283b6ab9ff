#pragma once

#include <cstdint>
#include <string>

// What the machine under this rank offers.
namespace copse::internal {

struct RankState;

struct HostShare {
  int ranks = 1;    // Of this context, on this host.
  int cores = 1;    // That the host, or its container, has for all of them.
  int threads = 1;  // This rank's fair share of the cores that it may run on.
  int all_threads = 1;  // The sum of those shares on this host.
};

// Collective.
HostShare MeasureHostShare(RankState& state);

// Bytes that the host, or its container, could still give each of so many
// ranks without swapping, within this process's own limit.
std::int64_t AvailableMemory(int ranks);

// As the kernel gives it, such as "AMD EPYC 9654".
std::string ProcessorName();

// The most memory that this process has held.
std::int64_t PeakResidentBytes();

}  // namespace copse::internal
