#pragma once

#include <cstddef>

#include "copse/comm/internal/bytes.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {

// Collective. Takes a word for each point that this rank gave, and returns one
// for each that it owns, in tree order and padded.
Bytes ToTreeOrder(const TreeData& tree, const std::byte* given);

}  // namespace copse::internal
