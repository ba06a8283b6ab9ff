#include "copse/framework/results/nearest_lanes.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "copse/framework/results/coarse_lists.h"
#include "copse/trees/internal/rows.h"

namespace copse::internal {
namespace {

HWY_FLATTEN void InsertByKey(Candidates* slots, int k, bool on_sphere,
                             NearestLanes::Offers& offers, int count) {
  Candidates& worst = slots[kWorstSlot];
  for (int i = 0; i < count; ++i) {
    const Mask near = offers.squares[i] < kInfinity;
    const Candidates entry = {
        Select(near, KeyOfSquare(offers.squares[i], on_sphere), kInfinity),
        Select(near, offers.ids[i], kNoId)};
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

// An insertion sort, as few entries are out of order.
void SortLists(const CoarseLists& lists, int k, bool on_sphere,
               Candidates* sorted) {
  lists.CopyRoughly(sorted);
  for (int next = 0; next < k; ++next) {
    Candidates entry = sorted[next];
    entry.key =
        Select(entry.id == kNoId, kInfinity, KeyOfSquare(entry.key, on_sphere));
    int place = next;
    for (; place > 0; --place) {
      const Candidates before = sorted[place - 1];
      const Mask moves = IsBetter(entry, before);
      if (!Any(moves)) break;
      sorted[place] = Either(moves, before, entry);
      entry = Either(moves, entry, before);
    }
    sorted[place] = entry;
  }
}

}  // namespace

std::int64_t NearestLanes::SlotsFor(std::int64_t k) {
  if (k == 1) return 2;
  return 2 + (k > CoarseLists::kLongest ? k : CoarseLists::SlotsFor(k));
}

void NearestLanes::Clear() {
  std::fill_n(slots_, 2, Candidates{kInfinity, kNoId});
  if (k_ > CoarseLists::kLongest) {
    LaneHeaps(slots_ + kFirstListSlot, k_).Clear();
  } else if (k_ > 1) {
    CoarseLists(slots_ + kFirstListSlot, k_).Clear();
  }
}

HWY_FLATTEN void NearestLanes::Sort(Candidates* sorted) {
  if (k_ == 1) {
    sorted[0] = slots_[kWorstSlot];
  } else if (k_ > CoarseLists::kLongest) {
    LaneHeaps(slots_ + kFirstListSlot, k_).Sort(sorted);
  } else {
    SortLists(CoarseLists(slots_ + kFirstListSlot, k_), k_, on_sphere_, sorted);
  }
  MarkEmptyPlaces(sorted, k_);
}

NearestLanes::Inserter NearestLanes::InserterFor(int k) {
  constexpr auto kHolding =
      []<int... kHeld>(std::integer_sequence<int, kHeld...>) {
    return std::array<Inserter, sizeof...(kHeld)>{InsertInLists<kHeld + 2>...};
  }
  (std::make_integer_sequence<int, CoarseLists::kLongestHeld - 1>());
  if (k == 1 || k > CoarseLists::kLongest) return InsertByKey;
  return k > CoarseLists::kLongestHeld ? InsertInLists<0> : kHolding[k - 2];
}

}  // namespace copse::internal
