#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace copse::internal {

inline constexpr std::int64_t kMaxBins = 100'000;

// Throws InputError unless `CountPairs` takes these edges.
void CheckBinEdges(const std::vector<double>& edges);

// A short text that differs if the edges do, for `RequireSameCall`.
std::string DescribeBinEdges(const std::vector<double>& edges);

// It is the shortest length that matters, since no distance is below an edge of
// 0, however it is rounded.
double FirstPositiveEdge(const std::vector<double>& edges);

}  // namespace copse::internal
