#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "copse/base/internal/buffer.h"
#include "copse/base/internal/workers.h"
#include "copse/trees/internal/rank_range.h"
#include "copse/trees/internal/rows.h"

namespace copse::internal {

// Points whose key along `axis` is below `key` go to the first child. By
// default all do.
struct Split {
  ValueAndId key = {std::numeric_limits<double>::infinity(), 0};
  std::int64_t axis = 0;
};

// The splits that divide space into the ranks' domains. Nodes are numbered as
// in a heap: the root is 1, and the children of n are 2n and 2n + 1. Below the
// node of a single rank, all points go to the first child.
class DomainSplits {
 public:
  DomainSplits() : DomainSplits(1) {}
  explicit DomainSplits(int ranks)
      : ranks_(ranks), splits_(std::bit_ceil<unsigned>(ranks)) {}

  int levels() const { return std::countr_zero(splits_.size()); }
  Split& operator[](std::size_t node) { return splits_[node]; }
  const Split& operator[](std::size_t node) const { return splits_[node]; }
  RankRange RanksOf(std::size_t node) const;

  // Takes a point so many levels down from `root`. Gives the place of its node
  // among those of that level which lie under `root`.
  std::uint32_t PlaceOf(const Rows& rows, std::int64_t row, std::size_t root,
                        int levels) const;
  // The same for each of the points, on threads.
  Buffer<std::uint32_t> Descend(const Pieces& points, std::size_t root,
                                int levels, Workers& workers) const;

 private:
  int ranks_;
  std::vector<Split> splits_;
};

// Calls split(node, its sample) for each node of so many levels from `root`, on
// threads. That puts the part for the first child in front, and returns its
// size. Gives the samples of the level below.
template <class Sampled, class SplitNode>
std::vector<std::span<Sampled>> SplitLevels(Workers& workers,
                                            std::span<Sampled> sample,
                                            std::size_t root, int levels,
                                            SplitNode split) {
  std::vector<std::span<Sampled>> parts = {sample};
  for (int level = 0; level < levels; ++level) {
    std::vector<std::span<Sampled>> halves(2 * parts.size());
    workers.ForEach(std::ssize(parts), [&](std::int64_t i) {
      const std::size_t left = split((root << level) + i, parts[i]);
      halves[2 * i] = parts[i].first(left);
      halves[2 * i + 1] = parts[i].subspan(left);
    });
    parts = std::move(halves);
  }
  return parts;
}

}  // namespace copse::internal
