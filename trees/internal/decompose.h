#pragma once

#include <functional>
#include <map>
#include <vector>

#include "copse/comm/context.h"
#include "copse/comm/internal/transport.h"
#include "copse/trees/internal/domain_splits.h"

// Sends points to the ranks whose domains they lie in.

namespace copse::internal {

// The points that a rank owns, as they came from each rank that had some.
struct Domain {
  Pieces points;
  std::vector<Message> storage{};
  std::vector<std::vector<const std::int64_t*>> cargo{};  // Of each piece.
};

// What each point has on its way, beside its id.
struct PointShape {
  std::int64_t words() const { return dimensions + 1 + cargo; }

  int dimensions;
  int cargo = 0;  // Words of its columns.
};

// Collective, for points that may lie anywhere. Among more than
// `most_direct_ranks`, each goes first to some rank of the right node half way
// down the splits, so that no rank sends or gets a great many short messages.
// The result may view `given`.
Domain Decompose(const Context& context, const Pieces& given, int dimensions,
                 const DomainSplits& splits, int most_direct_ranks);

// Collective. Sends each point to rank_of(its place), where the places are
// below `parts`, and no two that are taken lead to one rank.
Domain SendPoints(const Context& context, const Pieces& points,
                  PointShape shape, Buffer<std::uint32_t> places, int parts,
                  const std::function<int(int)>& rank_of);

// The first step of that, by place: the coordinates row by row, the ids, and
// each word of the cargo.
std::vector<Bytes> PackPoints(const Pieces& points, PointShape shape,
                              const Buffer<std::uint32_t>& places, int parts,
                              Workers& workers);

}  // namespace copse::internal
