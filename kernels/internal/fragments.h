#pragma once

#include <cstdint>
#include <vector>

#include "copse/kernels/internal/listed_edges.h"

namespace copse::internal {

// Parts of the spanning tree, each of which lies on one rank.
struct Fragments {
  Narrow<ListedEdges::Row> of_point;  // From 0, for each owned point.
  std::int64_t count;
};

// Collective. Runs Boruvka's rounds on the listed edges alone, for as long as
// that pays. A fragment takes its first listed exit if that is shorter than all
// the unlisted edges of its points. Each round's edges go to `branches`.
Fragments GrowFragments(const KdTree& tree, ListedEdges& edges,
                        std::vector<Slab<Branch>>& branches);

}  // namespace copse::internal
