#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace copse::internal {

// The way of a result to the rank that gave its point, which may be any.
//
// Among many ranks, messages to each would be too short. They then form blocks
// of about the root of their number, and a row goes first to a relay in its
// giver's block, which gathers rows for the ranks of that block.
class DeliveryRoute {
 public:
  // With its trailers, under 128 KB: it is sent while it is still in the cache.
  static constexpr std::size_t kMessageBytes = 127 << 10;
  static constexpr std::size_t kMostHeldBytes = 32 << 20;  // By one thread.

  DeliveryRoute(int ranks, int most_direct_ranks)
      : ranks_(ranks),
        block_(ranks <= most_direct_ranks
                   ? ranks
                   : static_cast<int>(std::ceil(std::sqrt(ranks)))) {}

  bool has_relays() const { return block_ < ranks_; }
  // How many ranks one sends to, in each hop.
  int peers() const { return block_; }

  int NextHop(int from, int giver) const {
    if (!has_relays()) return giver;
    const int start = giver - giver % block_;
    if (from >= start && from < start + block_) return giver;
    return start + from % block_ % std::min(block_, ranks_ - start);
  }

  // Numbers the ranks that one sends to, from 0 to below `slots()`.
  int slots() const { return has_relays() ? 2 * block_ : ranks_; }
  int SlotOf(int from, int hop) const {
    if (!has_relays()) return hop;
    return hop / block_ == from / block_ ? hop % block_ : block_ + hop / block_;
  }

 private:
  int ranks_;
  int block_;
};

}  // namespace copse::internal
