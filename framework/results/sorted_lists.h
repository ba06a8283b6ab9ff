#pragma once

#include <bit>
#include <cstdint>

#include "copse/framework/results/candidate_tags.h"
#include "copse/framework/results/nearest_lanes.h"

namespace copse::internal {

// Moves an entry forward from `place` until the candidates up to there are in
// order.
inline void SortIn(Candidates entry, int place, Candidates* sorted) {
  for (; place > 0; --place) {
    const Candidates before = sorted[place - 1];
    const Mask moves = IsBetter(entry, before);
    if (!Any(moves)) break;
    sorted[place] = Either(moves, before, entry);
    entry = Either(moves, entry, before);
  }
  sorted[place] = entry;
}

// The candidate of a square, which is no candidate if the square is infinite.
inline Candidates CandidatesOf(const Reals& squares, const Integers& ids,
                               bool on_sphere) {
  const Mask is_offered = squares < kInfinity;
  return {Select(is_offered, KeyOfSquare(squares, on_sphere), kInfinity),
          Select(is_offered, ids, kNoId)};
}

// The k nearest of each lane, in their final order. It is the quickest form if
// nearly all offers come in the first batch, and the slowest otherwise.
class SortedLists {
 public:
  // Places after the k-th, for entries that are about as near.
  static constexpr int kSpare = 3;

  SortedLists(Candidates* slots, int k, bool on_sphere)
      : sorted_(slots), k_(k), on_sphere_(on_sphere) {}

  bool IsEmpty() const { return !Any(sorted_[0].id != kNoId); }

  void Insert(const Reals& squares, std::int64_t id) const {
    SortIn(CandidatesOf(squares, id, on_sphere_), k_, sorted_);
  }

  // Fills empty lists, unless there are too many ties for the spare places.
  // kHeld is at least k + kSpare.
  template <int kHeld>
  bool Fill(NearestLanes::Offers& offers, int count) const {
    // It is also the number of no offer, for the places that stay empty.
    constexpr std::uint32_t kNumbers = NearestLanes::Offers::kCapacity;
    static_assert(std::has_single_bit(kNumbers + 1));
    offers.squares[kNumbers] = kInfinity;
    offers.ids[kNumbers] = kNoId;
    // The first is the one that drops out next.
    LaneTags held[kHeld + 2];
    for (LaneTags& tags : held) tags = LaneTags{} + kEmptyTag + kNumbers;
    held[kHeld + 1] = LaneTags{};
    LaneTags number{};
    for (int i = 0; i < count; ++i, number += 1) {
      Sift(held, kHeld, (TopsOf(offers.squares[i]) & ~kNumbers) | number);
    }
    LaneTags rising[kHeld];
#pragma GCC unroll 32
    for (int i = 0; i < kHeld; ++i) rising[i] = held[kHeld - i];

    // Neighbouring grades may hold one rounded distance.
    const LaneTags close = (rising[k_ - 1] | kNumbers) + kNumbers + 1;
    int places = k_;
    while (AnyOf(rising[places] <= close && rising[places] < kEmptyTag)) {
      if (++places == k_ + kSpare) return false;
    }
    for (int place = 0; place < places; ++place) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const std::uint32_t offer = rising[place][lane] & kNumbers;
        SetLane(sorted_[place].key, lane, GetLane(offers.squares[offer], lane));
        SetLane(sorted_[place].id, lane, offers.ids[offer]);
      }
    }
    for (int place = 0; place < places; ++place) {
      const Candidates& entry = sorted_[place];
      SortIn(CandidatesOf(entry.key, entry.id, on_sphere_), place, sorted_);
    }
    return true;
  }

 private:
  Candidates* sorted_;
  int k_;
  bool on_sphere_;
};

}  // namespace copse::internal
