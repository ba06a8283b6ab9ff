#include "copse/framework/results/key_lanes.h"

#include <algorithm>

namespace copse::internal {

void KeyLists::Clear() const {
  std::fill_n(slots_, SlotsFor(k_), Candidates{kInfinity, kNoId});
  if (k_ > kLongestInOrder) LaneHeaps(slots_ + 1, k_).Clear();
}

HWY_FLATTEN void KeyLists::Insert(const Candidates& offers) const {
  if (k_ > kLongestInOrder) {
    slots_[0] = LaneHeaps(slots_ + 1, k_).Push(offers);
    return;
  }
  Candidates moving = Either(IsBetter(offers, slots_[0]), offers, slots_[0]);
  int place = 0;
  for (; place + 1 < k_; ++place) {
    const Candidates next = slots_[place + 1];
    const Mask passes = IsBetter(moving, next);
    if (!Any(passes)) break;
    slots_[place] = Either(passes, next, moving);
    moving = Either(passes, moving, next);
  }
  slots_[place] = moving;
}

void KeyLists::Sort(Candidates* sorted) const {
  if (k_ > kLongestInOrder) {
    LaneHeaps(slots_ + 1, k_).Sort(sorted);
  } else {
    std::reverse_copy(slots_, slots_ + k_, sorted);
  }
  MarkEmptyPlaces(sorted, k_);
}

}  // namespace copse::internal
