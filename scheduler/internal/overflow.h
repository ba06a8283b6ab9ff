#pragma once

#include <map>
#include <optional>

#include "copse/scheduler/internal/domain_map.h"

namespace copse::internal {

// What one rank knows of where unstarted grains are left: each node of the
// skeleton has none, some or all of its ranks exhausted. The marks lag behind
// the truth, but a node marked "all" has no grain left.
class OverflowMarks {
 public:
  enum class Mark { kNone, kSome, kAll };

  OverflowMarks(const DomainMap& map, int rank) : map_(map), rank_(rank) {}

  Mark MarkOf(RankRange node) const;
  void MarkExhausted(RankRange node);

  // The largest exhausted node that holds `rank`; empty if there is none.
  RankRange ExhaustedAround(int rank) const;

  // The rank of the nearest domain that is not exhausted.
  std::optional<int> Nearest(const Coordinates& place) const;
  // One that is not exhausted, drawn at random.
  std::optional<int> Drawn(std::uint64_t seed) const;

 private:
  const DomainMap& map_;
  int rank_;
  std::map<RankRange, Mark> marks_;
};

}  // namespace copse::internal
