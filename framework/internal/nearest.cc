#include "copse/framework/internal/nearest.h"

#include <algorithm>
#include <cstring>
#include <span>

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

template <class T>
T GetLane(const Lanes<T>& lanes, int lane) {
  T value;
  std::memcpy(&value, reinterpret_cast<const T*>(&lanes) + lane, sizeof(T));
  return value;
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

// Moves one entry along a list that is sorted worst first.
class Insertion {
 public:
  Insertion() = default;
  Insertion(const NearestSlot& entry, const NearestSlot& worst)
      : entry_(entry),
        less_one_(BitsOf(entry.key) - 1),
        here_(worst),
        beats_here_(Beats(worst)) {}

  // Takes the list's next slot, and gives what now belongs before it.
  NearestSlot Pass(const NearestSlot& next) {
    const Mask beats_next = Beats(next);
    const NearestSlot out = {Min(here_.key, Max(next.key, entry_.key)),
                             Select(beats_next, next.id, Last().id)};
    here_ = next;
    beats_here_ = beats_next;
    return out;
  }

  NearestSlot Last() const {
    return {Min(here_.key, entry_.key),
            Select(beats_here_, entry_.id, here_.id)};
  }

 private:
  // Keys from 0 up are ordered as their bits, and a lower id takes one off.
  Mask Beats(const NearestSlot& slot) const {
    return Select(entry_.id < slot.id, less_one_, BitsOf(entry_.key)) <
           BitsOf(slot.key);
  }

  NearestSlot entry_;
  Integers less_one_;
  NearestSlot here_;
  Mask beats_here_;
};

template <int kCount>
void Insert(NearestSlot* list, int k,
            const std::array<NearestSlot, kCount>& entries) {
  Insertion first(entries[0], list[0]);
  if constexpr (kCount == 1) {
    for (int i = 1; i < k; ++i) list[i - 1] = first.Pass(list[i]);
    list[k - 1] = first.Last();
  } else if (k == 1) {
    list[0] = Insertion(entries[1], first.Last()).Last();
  } else {
    Insertion second(entries[1], first.Pass(list[1]));
    for (int i = 2; i < k; ++i) list[i - 2] = second.Pass(first.Pass(list[i]));
    list[k - 2] = second.Pass(first.Last());
    list[k - 1] = second.Last();
  }
}

}  // namespace

void NearestLanes::Clear() {
  std::fill_n(slots_, k_ > kLongestSorted ? 2 : k_ + 1,
              NearestSlot{kInfinity, kNoId});
  for (int lane = 0; lane < kLanes && k_ > kLongestSorted; ++lane) {
    std::ranges::fill(HeapOf(slots_, k_, lane), SplitKey{kInfinity, kNoId});
  }
}

void NearestLanes::Write(int lane, const RowSlots& row) {
  const int k = k_;
  NearestSlot* const slots = slots_;
  std::int64_t* const ids = row.ids;
  auto* const distances = reinterpret_cast<double*>(row.words);
  const auto put = [&](int place, double key, std::int64_t id) {
    ids[place] = id == kNoId ? -1 : id;
    distances[place] = key;
  };
  if (k > kLongestSorted) {
    const std::span<SplitKey> heap = HeapOf(slots, k, lane);
    std::sort(heap.begin(), heap.end());
    for (int place = 0; place < k; ++place) {
      put(place, heap[place].value, heap[place].id);
    }
  } else {
    for (int place = 0; place < k; ++place) {
      const NearestSlot& slot = slots[k - place];
      put(place, GetLane(slot.key, lane), GetLane(slot.id, lane));
    }
  }
  if (on_sphere_)
    std::transform(distances, distances + k, distances, DegreesOfChord);
}

HWY_FLATTEN void NearestLanes::Take(NearestSlot* slots, int k, bool on_sphere,
                                    const Offers& offers, int count) {
  const auto entry = [&](int i) {
    const Mask near = offers.squares[i] < kInfinity;
    return NearestSlot{
        Select(near, KeyOfSquare(offers.squares[i], on_sphere), kInfinity),
        Select(near, offers.ids[i], kNoId)};
  };
  int i = 0;
  if (k > kLongestSorted) {
    for (; i < count; ++i) PushOnHeaps(slots, k, entry(i));
  }
  for (; i + 2 <= count; i += 2)
    Insert<2>(slots + 1, k, {entry(i), entry(i + 1)});
  if (i < count) Insert<1>(slots + 1, k, {entry(i)});
  slots[0].key = slots[1].key * slots[1].key * kKeySlack;
}

}  // namespace copse::internal
