#pragma once

#include <algorithm>
#include <cstdint>

#include "copse/comm/context.h"
#include "copse/trees/internal/domain_splits.h"

namespace copse::internal {

// One round of the search. It makes `levels` levels of splits below each node
// at `depth`, from one point in every `stride`.
struct SearchRound {
  int depth;
  int levels;
  std::int64_t stride;
};
std::vector<SearchRound> SearchRounds(std::int64_t points, int ranks);

// The length of a sampled point in a message.
int WordsOfSampledPoint(int dimensions);

// The axis along which to split domains, given a sample by coordinate(i, axis).
// Of axes that are about as long, as in a cube, it takes the first. So chance
// in the sample does not decide it.
template <class Coordinate>
int DomainAxis(std::int64_t count, int dimensions, Coordinate coordinate) {
  const std::int64_t step = count / 4096 + 1;
  return SplitAxis(count / step, dimensions, [&](std::int64_t i, int axis) {
    return coordinate(i * step, axis) / (1 + 0.03 * axis);
  });
}

// Collective. Finds splits that give each rank about its share of the points,
// or of their weights. It looks at samples only, and moves no point. Small sets
// are split exactly. A rank gets no point only if its share is none.
//
// A node keeps its axis in `earlier`, if that is given, unless another has
// become much the longer. Most points then stay in their domains.
DomainSplits FindSplits(const Context& context, const Pieces& points,
                        int dimensions, const EvenShares& shares, int ranks,
                        const DomainSplits* earlier = nullptr);

}  // namespace copse::internal
