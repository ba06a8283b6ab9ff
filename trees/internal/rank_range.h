#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <vector>

namespace copse::internal {

// The top of the tree halves the ranks until one is left. A range of ranks
// names a node there, and its first rank speaks for it.
struct RankRange {
  int begin = 0;
  int end = 0;

  int size() const { return end - begin; }
  int middle() const { return begin + size() / 2; }
  RankRange lower() const { return {begin, middle()}; }
  RankRange upper() const { return {middle(), end}; }
  RankRange HalfWith(int rank) const {
    return rank < middle() ? lower() : upper();
  }
  bool Contains(int rank) const { return begin <= rank && rank < end; }
  auto operator<=>(const RankRange&) const = default;
};

// The ranges that hold `rank`, from all ranks down to itself alone.
inline std::vector<RankRange> PathTo(int rank, int ranks) {
  std::vector<RankRange> path = {{0, ranks}};
  while (path.back().size() > 1) path.push_back(path.back().HalfWith(rank));
  return path;
}

// Deals `total` things to the first `holders` ranks, as evenly as can be.
struct EvenShares {
  std::int64_t total = 0;
  int holders = 1;

  std::int64_t Start(int rank) const {
    const std::int64_t before = std::min(rank, holders);
    return total / holders * before + std::min(before, total % holders);
  }
  std::int64_t Count(RankRange ranks) const {
    return Start(ranks.end) - Start(ranks.begin);
  }
  // How many of these ranks get any.
  int Holders(RankRange ranks) const {
    const auto last = static_cast<int>(std::min<std::int64_t>(holders, total));
    return std::clamp(last, ranks.begin, ranks.end) - ranks.begin;
  }
};

}  // namespace copse::internal
