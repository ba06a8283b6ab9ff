#pragma once

#include <cstdint>

#include "copse/kernels/internal/hierarchy.h"
#include "copse/kernels/internal/merge_tree.h"

namespace copse::internal {

// Collective. As in Campello, Moulavi and Sander (PAKDD 2013), for the points
// that this rank names. The root must have `min_cluster_size` points. Every sum
// is in an order that no ids, ranks or threads decide.
Hierarchy Condense(const Context& context, MergeTree tree,
                   std::int64_t min_cluster_size, const RowNumbers& ids);

}  // namespace copse::internal
