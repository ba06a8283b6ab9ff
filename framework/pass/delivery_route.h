#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace copse::internal {

// The way of a result to the rank that gave its point, which may be any.
//
// Among many ranks, messages to each would be too short. They then form groups
// of about the root of their number, and a row goes first to a relay in its
// giver's group, which gathers rows for the ranks of that group.
class DeliveryRoute {
 public:
  // With its trailers, under 128 KB: it is sent while it is still in the cache.
  static constexpr std::size_t kMessageBytes = 127 << 10;
  static constexpr std::size_t kMostHeldBytes = 32 << 20;  // By one thread.

  DeliveryRoute(int ranks, int most_direct_ranks)
      : ranks_(ranks),
        relay_group_(ranks <= most_direct_ranks
                         ? ranks
                         : static_cast<int>(std::ceil(std::sqrt(ranks)))) {}

  bool has_relays() const { return relay_group_ < ranks_; }
  // How many ranks one sends to, in each hop.
  int peers() const { return relay_group_; }

  int NextHop(int from, int giver) const {
    if (!has_relays()) return giver;
    const int start = giver - giver % relay_group_;
    if (from >= start && from < start + relay_group_) return giver;
    return start + from % relay_group_ % std::min(relay_group_, ranks_ - start);
  }

  // Numbers the ranks that one sends to, from 0 to below `slots()`.
  int slots() const { return has_relays() ? 2 * relay_group_ : ranks_; }
  int SlotOf(int from, int hop) const {
    if (!has_relays()) return hop;
    return hop / relay_group_ == from / relay_group_
               ? hop % relay_group_
               : relay_group_ + hop / relay_group_;
  }

 private:
  int ranks_;
  int relay_group_;
};

}  // namespace copse::internal
