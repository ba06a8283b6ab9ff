#pragma once

#include <algorithm>
#include <cmath>

namespace copse::internal {

// Among more ranks than this, a message to each would be too short.
inline constexpr int kMostDirectRanks = 1024;

// The way of data that may go from any rank to any other.
//
// Many ranks form groups of about the root of their number. Data then goes
// first to a relay in its destination's group, which gathers what is meant for
// each rank of that group.
class RelayRoute {
 public:
  RelayRoute(int ranks, int most_direct_ranks)
      : ranks_(ranks),
        group_(ranks <= most_direct_ranks
                   ? ranks
                   : static_cast<int>(std::ceil(std::sqrt(ranks)))) {}

  bool has_relays() const { return group_ < ranks_; }
  // How many ranks one sends to, in each hop.
  int peers() const { return group_; }

  // Slots number the ranks that one sends to, from 0 to below `slots()`.
  int slots() const { return has_relays() ? 2 * group_ : ranks_; }
  int SlotTowards(int from, int destination) const {
    if (!has_relays()) return destination;
    const int group = destination / group_;
    return group == from / group_ ? destination - group * group_
                                  : group_ + group;
  }
  int RankInSlot(int from, int slot) const {
    if (slot < group_) return from - from % group_ + slot;
    const int start = (slot - group_) * group_;
    return start + from % group_ % std::min(group_, ranks_ - start);
  }

  int NextHop(int from, int destination) const {
    return RankInSlot(from, SlotTowards(from, destination));
  }

 private:
  int ranks_;
  int group_;
};

}  // namespace copse::internal
