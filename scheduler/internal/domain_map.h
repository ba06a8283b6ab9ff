#pragma once

#include <map>
#include <vector>

#include "copse/scheduler/internal/grain.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {

// Where the ranks' points lie, as far as the skeleton tells.
struct DomainMap {
  struct Box {
    static constexpr bool kIsPoint = false;
    double low(int axis) const { return lows[axis]; }
    double high(int axis) const { return highs[axis]; }

    Coordinates lows;
    Coordinates highs;
  };

  // The middle of the smallest known box that is meant for the rank's points.
  Coordinates MiddleOf(int rank) const;

  int ranks = 1;
  EvenShares shares;
  Geometry geometry;
  // Of ranges that hold points. One that is missing lies within its parent.
  std::map<RankRange, Box> boxes;
  // Below so many, a rank knows only the boxes along its own path.
  int levels = TreeLayout().skeleton_levels;
};

DomainMap MapDomains(const TreeData& tree);

}  // namespace copse::internal
