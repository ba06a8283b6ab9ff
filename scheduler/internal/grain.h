#pragma once

#include <cstdint>
#include <vector>

#include "copse/base/internal/bytes.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {

using Coordinates = std::vector<double>;

// So that a grain's running results stay in the processor's caches.
inline constexpr std::int64_t kMostGrainPoints = 1 << 14;

// A subtree of queries, to be run against the whole reference tree.
struct Grain {
  bool is_stolen() const { return !packed_subtree.empty(); }

  int owner = 0;
  int node = 0;  // Its root, in the owner's tree.
  std::int64_t points = 0;
  Coordinates middle{};
  // Its nodes and points, once it has left its owner.
  Bytes packed_subtree{};
};

Coordinates MiddleOf(const Node& node, int dimensions);

// This rank's points, in tree order, as the largest subtrees that hold at most
// `most_points` or are single leaves.
std::vector<Grain> CutGrains(const TreeData& tree, std::int64_t most_points);

}  // namespace copse::internal
