#include "copse/framework/internal/nearest.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "copse/framework/internal/ranked_lists.h"
#include "copse/trees/internal/rows.h"

namespace copse::internal {
namespace {

std::span<SplitKey> HeapOf(NearestSlot* slots, std::size_t k, int lane) {
  static_assert(sizeof(NearestSlot) == kLanes * sizeof(SplitKey));
  return {reinterpret_cast<SplitKey*>(slots + 2) + lane * k, k};
}

void ReplaceTop(std::span<SplitKey> heap, SplitKey entry) {
  std::size_t at = 0;
  for (std::size_t child = 1; child < heap.size(); child = 2 * at + 1) {
    if (child + 1 < heap.size()) child += heap[child] < heap[child + 1] ? 1 : 0;
    if (heap[child] < entry) break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = entry;
}

void PushOnHeaps(NearestSlot* slots, int k, const NearestSlot& entry) {
  auto keys = entry.key.ToArray();
  auto ids = entry.id.ToArray();
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::span<SplitKey> heap = HeapOf(slots, k, lane);
    const SplitKey offered{keys[lane], ids[lane]};
    if (offered < heap[0]) ReplaceTop(heap, offered);
    keys[lane] = heap[0].value;
    ids[lane] = heap[0].id;
  }
  slots[1] = {Reals::Load(keys.data()), Integers::Load(ids.data())};
}

Mask IsBefore(const NearestSlot& a, const NearestSlot& b) {
  return a.key < b.key || (a.key == b.key && a.id < b.id);
}

NearestSlot Either(const Mask& first, const NearestSlot& a,
                   const NearestSlot& b) {
  return {Select(first, a.key, b.key), Select(first, a.id, b.id)};
}

HWY_FLATTEN void TakeByKey(NearestSlot* slots, int k, bool on_sphere,
                           const NearestLanes::Offers& offers, int count) {
  NearestSlot& worst = slots[1];
  for (int i = 0; i < count; ++i) {
    const Mask near = offers.squares[i] < kInfinity;
    const NearestSlot entry = {
        Select(near, KeyOfSquare(offers.squares[i], on_sphere), kInfinity),
        Select(near, offers.ids[i], kNoId)};
    if (k == 1) {
      worst = Either(IsBefore(entry, worst), entry, worst);
    } else {
      PushOnHeaps(slots, k, entry);
    }
  }
  slots[0].key = LimitOfKey(worst.key);
}

HWY_NOINLINE void BreakTies(NearestSlot* slots, int k, bool on_sphere) {
  RankedLists(slots + 2, k)
      .BreakTies(on_sphere, [&](int lane, const SplitKey& last) {
        SetLane(slots[0].key, lane, LimitOfKey(last.value));
        SetLane(slots[1].key, lane, last.value);
        SetLane(slots[1].id, lane, last.id);
      });
}

template <int kHeld>
HWY_FLATTEN void TakeOnLists(NearestSlot* slots, int k, bool on_sphere,
                             const NearestLanes::Offers& offers, int count) {
  RankedLists lists(slots + 2, kHeld > 0 ? kHeld : k);
  for (int next = 0; next < count;) {
    next = lists.InsertUntilTie<kHeld>(offers, next, count);
    if (lists.HasTie()) [[unlikely]]
      BreakTies(slots, k, on_sphere);
  }
  slots[0].key = Min(slots[0].key, lists.Limit());
}

void SortHeaps(NearestSlot* slots, int k, NearestSlot* sorted) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::span<SplitKey> heap = HeapOf(slots, k, lane);
    std::sort(heap.begin(), heap.end());
    for (int place = 0; place < k; ++place) {
      SetLane(sorted[place].key, lane, heap[place].value);
      SetLane(sorted[place].id, lane, heap[place].id);
    }
  }
}

// An insertion sort, as few entries are out of order.
void SortLists(const RankedLists& lists, int k, bool on_sphere,
               NearestSlot* sorted) {
  lists.CopyRoughly(sorted);
  for (int next = 0; next < k; ++next) {
    NearestSlot entry = sorted[next];
    entry.key =
        Select(entry.id == kNoId, kInfinity, KeyOfSquare(entry.key, on_sphere));
    int place = next;
    for (; place > 0; --place) {
      const NearestSlot before = sorted[place - 1];
      const Mask moves = IsBefore(entry, before);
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
  return 2 + (k > RankedLists::kLongest ? k : RankedLists::SlotsFor(k));
}

void NearestLanes::Clear() {
  std::fill_n(slots_, 2, NearestSlot{kInfinity, kNoId});
  if (k_ > RankedLists::kLongest) {
    for (int lane = 0; lane < kLanes; ++lane) {
      std::ranges::fill(HeapOf(slots_, k_, lane), SplitKey{kInfinity, kNoId});
    }
  } else if (k_ > 1) {
    RankedLists(slots_ + 2, k_).Clear();
  }
}

HWY_FLATTEN void NearestLanes::Sort(NearestSlot* sorted) {
  if (k_ == 1) {
    sorted[0] = slots_[1];
  } else if (k_ > RankedLists::kLongest) {
    SortHeaps(slots_, k_, sorted);
  } else {
    SortLists(RankedLists(slots_ + 2, k_), k_, on_sphere_, sorted);
  }
  for (int place = k_ - 1; place >= 0; --place) {
    const Mask is_empty = sorted[place].id == kNoId;
    if (!Any(is_empty)) break;
    sorted[place].id = Select(is_empty, -1, sorted[place].id);
  }
}

NearestLanes::Taker NearestLanes::TakerFor(int k) {
  constexpr auto kHolding =
      []<int... kHeld>(std::integer_sequence<int, kHeld...>) {
    return std::array<Taker, sizeof...(kHeld)>{TakeOnLists<kHeld + 2>...};
  }
  (std::make_integer_sequence<int, RankedLists::kLongestHeld - 1>());
  if (k == 1 || k > RankedLists::kLongest) return TakeByKey;
  return k > RankedLists::kLongestHeld ? TakeOnLists<0> : kHolding[k - 2];
}

}  // namespace copse::internal
