#pragma once

#include <cstdint>
#include <vector>

namespace copse::internal {

inline constexpr std::int64_t kMaxBins = 100'000;

// Throws InputError unless `CountPairs` takes these edges.
void CheckBinEdges(const std::vector<double>& edges);

}  // namespace copse::internal
