#pragma once

#include <vector>

#include "copse/comm/context.h"
#include "copse/comm/internal/transport.h"
#include "copse/trees/internal/rank_range.h"
#include "copse/trees/internal/rows.h"

namespace copse::internal {

// The points that a rank owns, as they came from each rank that gave some.
struct Domain {
  std::vector<Rows> pieces;
  std::vector<Message> storage;
};

// Collective. Splits the top of the tree, so that each rank gets exactly its
// share, and then moves every point once. The result may view `given`.
Domain Decompose(const Context& context, const Rows& given, int dimensions,
                 const EvenShares& shares);

}  // namespace copse::internal
