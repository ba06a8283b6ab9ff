#pragma once

#include <vector>

#include "copse/kernels/internal/fragments.h"

namespace copse::internal {

// Collective. Joins the fragments by Boruvka's rounds, each of which is a
// search of the tree. Each round's edges go to `branches`. An edge that two
// components choose may be added twice, on two ranks.
void JoinFragments(KdTree tree, ListedEdges& edges, Fragments fragments,
                   const RunOptions& options,
                   std::vector<Slab<Branch>>& branches);

}  // namespace copse::internal
