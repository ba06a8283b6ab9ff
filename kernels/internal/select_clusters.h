#pragma once

#include "copse/kernels/hdbscan.h"
#include "copse/kernels/internal/hierarchy.h"

namespace copse::internal {

// Collective. Chooses clusters, and labels the points that leave the hierarchy
// at these places. One whose length is beyond its chosen cluster is noise.
HdbscanClusters LabelDepartures(const Context& context,
                                const Hierarchy& hierarchy,
                                const HdbscanSelection& selection,
                                const Slab<Departure>& departures);

}  // namespace copse::internal
