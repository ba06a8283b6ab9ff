#pragma once

#include <cstdint>
#include <vector>

#include "copse/kernels/emst.h"
#include "copse/kernels/internal/dealt_table.h"

namespace copse::internal {

// Single linkage, as a tree of sets whose height is at most log2 of the points.
// A point is a set, with the same id. Any other starts empty, and grows as its
// children join it, each at its own length. Those lengths are all below that at
// which it joins its parent, so all that merges at once joins the same set.
struct MergeTree {
  struct Link {
    std::int64_t parent;  // kNobody for the root, and for an id not in use.
    double length;
  };

  // Parents are in higher levels than their children. The first has the points.
  struct Level {
    std::int64_t size() const { return end - first; }

    std::int64_t first;  // Its slots, which are the same on all ranks.
    std::int64_t end;
  };

  DealtTable<Link> links;
  std::vector<Level> levels{};
};

// Collective. For two points or more.
MergeTree BuildMergeTree(const Context& context, SpanningTree spanning);

}  // namespace copse::internal
