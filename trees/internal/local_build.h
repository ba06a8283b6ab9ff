#pragma once

#include "copse/trees/internal/decompose.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {

// Builds all that lies below the tree's `own_root()`, on this rank's threads.
void BuildOwnSubtree(Domain domain, TreeData& tree);

}  // namespace copse::internal
