#pragma once

#include <map>
#include <vector>

#include "copse/base/internal/workers.h"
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

// Which rank is to own each row.
struct Owners {
  Buffer<std::uint32_t> paths;    // Of each row, down the tree of the ranks.
  std::vector<int> rank_of_path;  // No two that are taken lead to one rank.
};

// Its first step, also collective, for so many ranks.
Owners AssignOwners(const Context& context, const Rows& rows, int dimensions,
                    const EvenShares& shares, int ranks);

// Its second: messages of the points' coordinates, row by row, and then their
// ids.
std::map<int, Bytes> PackByOwner(const Rows& rows, int dimensions,
                                 const Owners& owners, Workers& workers);

}  // namespace copse::internal
