#pragma once

#include <map>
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

// Its first step, also collective: which of so many ranks is to own each row.
Buffer<std::uint32_t> AssignOwners(const Context& context, const Rows& rows,
                                   int dimensions, const EvenShares& shares,
                                   int ranks);

// Its second: messages of the points' coordinates, row by row, and then their
// ids.
std::map<int, Bytes> PackByOwner(const Rows& rows, int dimensions, int ranks,
                                 const Buffer<std::uint32_t>& owners);

}  // namespace copse::internal
