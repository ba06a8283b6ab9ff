#pragma once

#include "copse/trees/internal/decompose.h"
#include "copse/trees/internal/tree_data.h"

#include <functional>

namespace copse::internal {

// Called for stretches of the rank's points once they are in tree order, on any
// thread. It may change their ids.
using AfterBucket = std::function<void(std::int64_t begin, std::int64_t end)>;

// Builds all that lies below the tree's `own_root()`, on this rank's threads.
void BuildOwnSubtree(Domain domain, TreeData& tree,
                     const AfterBucket& after_bucket);

}  // namespace copse::internal
