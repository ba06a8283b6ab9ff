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
  return std::max<std::int64_t>(1024, 8192 / cuts);
}

// A round keeps the points within so many standard deviations of the splitter's
// place in the sample. A miss costs another pass over the points.
inline constexpr double kBracketDeviations = 4;

// Collective. Makes all cuts at once, to their exact counts, and moves no
// point. A row's path is its cut's number in the bits above `bit`. That bit is
// set for the rows that go right.
void MakeCuts(const Context& context, const Rows& rows, int dimensions,
              const std::vector<Cut>& cuts, int bit,
              std::span<std::uint32_t> paths);

}  // namespace copse::internal
