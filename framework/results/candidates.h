#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "copse/base/lanes.h"

// What the searches for the k best references have in common. A candidate is a
// reference's key and id. The lower key is the better, and then the lower id.
namespace copse::internal {

// The id of an empty place, whose key is infinite.
inline constexpr std::int64_t kNoId = std::numeric_limits<std::int64_t>::max();

// A candidate for each query of a block.
struct Candidates {
  Reals key;
  Integers id;
};

inline Mask IsBetter(const Candidates& a, const Candidates& b) {
  return a.key < b.key || (a.key == b.key && a.id < b.id);
}

inline Candidates Either(const Mask& first, const Candidates& a,
                         const Candidates& b) {
  return {Select(first, a.key, b.key), Select(first, a.id, b.id)};
}

// Gives the id -1 to the empty places at the end of sorted lists of k.
inline void MarkEmptyPlaces(Candidates* sorted, int k) {
  for (int place = k - 1; place >= 0; --place) {
    const Mask is_empty = sorted[place].id == kNoId;
    if (!Any(is_empty)) break;
    sorted[place].id = Select(is_empty, -1, sorted[place].id);
  }
}

// Treats the memory of k Candidates as a binary heap of k for each lane, with
// the worst on top. For a large k, that is quicker than a list in order.
class LaneHeaps {
 public:
  LaneHeaps(Candidates* memory, int k) : memory_(memory), k_(k) {}

  void Clear() const;
  // Keeps the offers that beat their lane's worst, and returns the new worst.
  Candidates Push(const Candidates& offers) const;
  // Writes the k candidates from the best on. The heaps stay valid.
  void Sort(Candidates* sorted) const;

 private:
  Candidates* memory_;
  int k_;
};

}  // namespace copse::internal
