#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "copse/comm/context.h"
#include "copse/trees/internal/rows.h"

namespace copse::internal {

// A set of points that is spread over the ranks, and is to be cut in two.
struct Cut {
  std::int64_t points = 0;
  std::int64_t left = 0;  // How many of them must go left.
};

// How many points a round of the search looks at, for each of so many cuts.
constexpr std::int64_t SamplesPerCut(std::int64_t cuts) {
  return std::max<std::int64_t>(256, 4096 / cuts);
}

// Collective. Finds, for all cuts at once and without moving a point, splits
// that meet their counts exactly. `cut_of` gives the cut of each of `rows`.
std::vector<Split> FindSplits(const Context& context, const Rows& rows,
                              int dimensions,
                              std::span<const std::uint32_t> cut_of,
                              const std::vector<Cut>& cuts);

}  // namespace copse::internal
