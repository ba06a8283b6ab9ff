#pragma once

#include <cstdint>

#include "copse/kernels/emst.h"
#include "copse/kernels/hdbscan.h"

namespace copse::internal {

// Condenses a whole spanning tree into clusters, and labels all its points, as
// in Campello, Moulavi and Sander (PAKDD 2013).
HdbscanClusters ExtractClusters(const SpanningTree& tree,
                                std::int64_t min_cluster_size);

}  // namespace copse::internal
