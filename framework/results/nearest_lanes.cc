#include "copse/framework/results/nearest_lanes.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "copse/framework/results/coarse_lists.h"
#include "copse/framework/results/sorted_lists.h"
#include "copse/trees/internal/rows.h"

namespace copse::internal {
namespace {

HWY_FLATTEN void InsertByKey(Candidates* slots, int k, bool on_sphere,
                             NearestLanes::Offers& offers, int count) {
  Candidates& worst = slots[kWorstSlot];
  for (int i = 0; i < count; ++i) {
    const Candidates entry =
        CandidatesOf(offers.squares[i], offers.ids[i], on_sphere);
    if (k == 1) {
      worst = Either(IsBetter(entry, worst), entry, worst);
    } else {
      worst = LaneHeaps(slots + kFirstListSlot, k).Push(entry);
    }
  }
  slots[kLimitSlot].key = LimitOfKey(worst.key);
}

// Returns the number of lanes that had one.
HWY_NOINLINE int BreakTies(Candidates* slots, int k, bool on_sphere) {
  int ties = 0;
  CoarseLists(slots + kFirstListSlot, k)
      .BreakTies(on_sphere, [&](int lane, const ValueAndId& last) {
        SetLane(slots[kLimitSlot].key, lane, LimitOfKey(last.value));
        SetLane(slots[kWorstSlot].key, lane, last.value);
        SetLane(slots[kWorstSlot].id, lane, last.id);
        ++ties;
      });
  return ties;
}

// Drops those of the offers from `next` on that no lane would keep, and returns
// the new count. Among duplicates, each of them would be another tie.
HWY_NOINLINE int WithoutLosers(const Candidates& worst, bool on_sphere,
                               NearestLanes::Offers& offers, int next,
                               int count) {
  int kept = next;
  for (int i = next; i < count; ++i) {
    const Reals square = offers.squares[i];
    const Mask wins =
        square < kInfinity &&
        IsBetter({KeyOfSquare(square, on_sphere), offers.ids[i]}, worst);
    offers.squares[kept] = Select(wins, square, kInfinity);
    offers.ids[kept] = offers.ids[i];
    kept += Any(wins) ? 1 : 0;
  }
  return kept;
}

template <int kHeld>
HWY_FLATTEN void InsertInLists(Candidates* slots, int k, bool on_sphere,
                               NearestLanes::Offers& offers, int count) {
  CoarseLists lists(slots + kFirstListSlot, kHeld > 0 ? kHeld : k);
  for (int next = 0; next < count;) {
    next = lists.InsertUntilTie<kHeld>(offers, next, count);
    if (!lists.HasTie()) [[likely]]
      break;
    if (BreakTies(slots, k, on_sphere) > kLanes / 2)
      count = WithoutLosers(slots[kWorstSlot], on_sphere, offers, next, count);
  }
  slots[kLimitSlot].key = Min(slots[kLimitSlot].key, lists.Limit());
}

template <int kHeld>
HWY_FLATTEN void InsertInOrder(Candidates* slots, int k, bool on_sphere,
                               NearestLanes::Offers& offers, int count) {
  const SortedLists lists(slots + kFirstListSlot, k, on_sphere);
  if (!lists.IsEmpty() || !lists.Fill<kHeld>(offers, count)) {
    for (int i = 0; i < count; ++i)
      lists.Insert(offers.squares[i], offers.ids[i]);
  }
  slots[kWorstSlot] = slots[kFirstListSlot + k - 1];
  slots[kLimitSlot].key = LimitOfKey(slots[kWorstSlot].key);
}

// An insertion sort, as few entries are out of order.
void SortLists(const CoarseLists& lists, int k, bool on_sphere,
               Candidates* sorted) {
  lists.CopyRoughly(sorted);
  for (int place = 0; place < k; ++place) {
    SortIn(CandidatesOf(sorted[place].key, sorted[place].id, on_sphere), place,
           sorted);
  }
}

}  // namespace

std::int64_t NearestLanes::SlotsFor(std::int64_t k) {
  if (k == 1) return kFirstListSlot;
  return kFirstListSlot +
         (k > CoarseLists::kLongest
              ? k
              : Max(CoarseLists::SlotsFor(k), k + SortedLists::kSpare));
}

void NearestLanes::Clear(ListForm form) {
  if (k_ == 1) return;
  if (form == ListForm::kSorted) {
    std::fill_n(slots_ + kFirstListSlot, k_, Candidates{kInfinity, kNoId});
  } else if (k_ > CoarseLists::kLongest) {
    LaneHeaps(slots_ + kFirstListSlot, k_).Clear();
  } else {
    CoarseLists(slots_ + kFirstListSlot, k_).Clear();
  }
}

HWY_FLATTEN const Candidates* NearestLanes::Sort(ListForm form,
                                                 Candidates* room) {
  Candidates* const lists = slots_ + kFirstListSlot;
  if (k_ == 1) {
    room[0] = slots_[kWorstSlot];
  } else if (form == ListForm::kSorted) {
    if (!Any(lists[k_ - 1].id == kNoId)) return lists;
    std::copy_n(lists, k_, room);
  } else if (k_ > CoarseLists::kLongest) {
    LaneHeaps(lists, k_).Sort(room);
  } else {
    SortLists(CoarseLists(lists, k_), k_, on_sphere_, room);
  }
  MarkEmptyPlaces(room, k_);
  return room;
}

NearestLanes::Inserter NearestLanes::InserterFor(int k, ListForm form) {
  constexpr auto kUnsorted =
      []<int... kHeld>(std::integer_sequence<int, kHeld...>) {
    return std::array<Inserter, sizeof...(kHeld)>{InsertInLists<kHeld + 2>...};
  }
  (std::make_integer_sequence<int, CoarseLists::kLongestHeld - 1>());
  // Each serves two lengths.
  constexpr auto kSorted =
      []<int... kHalf>(std::integer_sequence<int, kHalf...>) {
    return std::array<Inserter, sizeof...(kHalf)>{
        InsertInOrder<2 * kHalf + 2 + SortedLists::kSpare>...};
  }
  (std::make_integer_sequence<int, kLongestSorted / 2>());
  if (k == 1 || k > CoarseLists::kLongest) return InsertByKey;
  if (form == ListForm::kSorted && k <= kLongestSorted)
    return kSorted[(k - 1) / 2];
  return k > CoarseLists::kLongestHeld ? InsertInLists<0> : kUnsorted[k - 2];
}

}  // namespace copse::internal
