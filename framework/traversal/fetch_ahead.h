#pragma once

#include "copse/trees/internal/node.h"

namespace copse::internal {

// Brings into the processor's cache what each query of a leaf will meet first,
// below `root`. A lone search waits for memory at every level of a large tree.
// Here the queries go down side by side, so their waits overlap.
void FetchAhead(const Subtree& queries, const Node& leaf,
                const Subtree& references, int root, int dimensions);

}  // namespace copse::internal
