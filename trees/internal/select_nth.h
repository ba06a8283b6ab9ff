#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "copse/trees/internal/rows.h"

namespace copse::internal {

// As std::nth_element, by the items' `key`, of which no two are equal. It is
// quicker, since no branch depends on a comparison while many items are left.
template <class Keyed>
void SelectNth(std::span<Keyed> items, std::size_t nth) {
  constexpr std::size_t kFew = 128;
  constexpr std::size_t kCandidates = 15;
  // Beyond these, the items' order has defeated the choice of pivots.
  constexpr int kMostRounds = 24;
  for (int round = 0; round < kMostRounds && items.size() > kFew; ++round) {
    std::array<ValueAndId, kCandidates> candidates;
    for (std::size_t i = 0; i < kCandidates; ++i)
      candidates[i] = items[(2 * i + 1) * items.size() / (2 * kCandidates)].key;
    std::sort(candidates.begin(), candidates.end());
    // A little towards the middle, so that `nth` is likely in the smaller part.
    const ValueAndId pivot =
        candidates[1 + nth * (kCandidates - 2) / items.size()];

    std::size_t below = 0;
    for (Keyed& place : items) {
      const Keyed item = place;
      place = items[below];
      items[below] = item;
      below += item.key < pivot ? 1 : 0;
    }
    items = nth < below ? items.first(below) : items.subspan(below);
    if (nth >= below) nth -= below;
  }
  std::nth_element(
      items.begin(), items.begin() + nth, items.end(),
      [](const Keyed& a, const Keyed& b) { return a.key < b.key; });
}

}  // namespace copse::internal
