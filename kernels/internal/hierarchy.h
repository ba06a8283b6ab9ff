#pragma once

#include <cstdint>

#include "copse/framework/rows.h"
#include "copse/kernels/emst.h"
#include "copse/kernels/hdbscan.h"

namespace copse::internal {

// Collective. Chooses clusters from a spanning tree of two points or more, and
// labels the points that this rank names.
HdbscanClusters ExtractClusters(const Context& context, SpanningTree spanning,
                                std::int64_t min_cluster_size,
                                const RowNumbers& ids);

}  // namespace copse::internal
