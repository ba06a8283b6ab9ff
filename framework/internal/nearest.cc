#include "copse/framework/internal/nearest.h"

#include <algorithm>
#include <span>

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

NearestSlot Better(const NearestSlot& a, const NearestSlot& b) {
  const Mask second = b.key < a.key || (b.key == a.key && b.id < a.id);
  return {Min(a.key, b.key), Select(second, b.id, a.id)};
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

double NearestLanes::LastDistance(int lane) const {
  if (k_ == 1 || k_ > RankedLists::kLongest) {
    return ValueOfKey(GetLane(slots_[1].key, lane), on_sphere_);
  }
  const RankedLists lists(slots_ + 2, k_);
  double square = 0;
  for (int place = 0; place < k_; ++place) {
    square = Max(square, lists.Roughly(place, lane).value);
  }
  return ValueOfKey(KeyOfSquare(square, on_sphere_), on_sphere_);
}

void NearestLanes::Write(int lane, const RowSlots& row) {
  const int k = k_;
  std::int64_t* const ids = row.ids;
  auto* const distances = reinterpret_cast<double*>(row.words);
  const auto put = [&](int place, const SplitKey& entry) {
    distances[place] = entry.value;
    ids[place] = entry.id;
  };
  if (k == 1) {
    put(0, {GetLane(slots_[1].key, lane), GetLane(slots_[1].id, lane)});
  } else if (k > RankedLists::kLongest) {
    const std::span<SplitKey> heap = HeapOf(slots_, k, lane);
    std::sort(heap.begin(), heap.end());
    for (int place = 0; place < k; ++place) put(place, heap[place]);
  } else {
    // An insertion sort, as few entries are out of order.
    const RankedLists lists(slots_ + 2, k);
    for (int next = 0; next < k; ++next) {
      SplitKey entry = lists.Roughly(next, lane);
      entry.value = KeyOfSquare(entry.value, on_sphere_);
      int place = next;
      for (; place > 0 && entry.value <= distances[place - 1] &&
             entry < SplitKey{distances[place - 1], ids[place - 1]};
           --place) {
        put(place, {distances[place - 1], ids[place - 1]});
      }
      put(place, entry);
    }
  }
  for (int place = k - 1; place >= 0 && ids[place] == kNoId; --place) {
    ids[place] = -1;
  }
  if (on_sphere_)
    std::transform(distances, distances + k, distances, DegreesOfChord);
}

HWY_FLATTEN void NearestLanes::Take(NearestSlot* slots, int k, bool on_sphere,
                                    const Offers& offers, int count) {
  Reals& limit = slots[0].key;
  NearestSlot& worst = slots[1];
  if (k > 1 && k <= RankedLists::kLongest) {
    RankedLists lists(slots + 2, k);
    const auto on_tie = [&](int lane, const SplitKey& last) {
      SetLane(limit, lane, LimitOfKey(last.value));
      SetLane(worst.key, lane, last.value);
      SetLane(worst.id, lane, last.id);
    };
    for (int i = 0; i < count; ++i) {
      lists.Insert(offers.squares[i], offers.ids[i], on_sphere, on_tie);
    }
    limit = Min(limit, lists.Limit());
    return;
  }
  for (int i = 0; i < count; ++i) {
    const Mask near = offers.squares[i] < kInfinity;
    const NearestSlot entry = {
        Select(near, KeyOfSquare(offers.squares[i], on_sphere), kInfinity),
        Select(near, offers.ids[i], kNoId)};
    if (k == 1) {
      worst = Better(worst, entry);
    } else {
      PushOnHeaps(slots, k, entry);
    }
  }
  limit = LimitOfKey(worst.key);
}

}  // namespace copse::internal
