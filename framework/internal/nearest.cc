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

}  // namespace

void NearestLanes::Clear() {
  std::fill_n(slots_, k_ > kLongestSorted ? 2 : k_ + 1,
              NearestSlot{kInfinity, kNoId});
  for (int lane = 0; lane < kLanes && k_ > kLongestSorted; ++lane) {
    std::ranges::fill(HeapOf(slots_, k_, lane), SplitKey{kInfinity, kNoId});
  }
}

void NearestLanes::Write(int lane, bool on_sphere, const RowSlots& row) {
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
  if (on_sphere) std::transform(distances, distances + k, distances, DegreesOfChord);
}

void NearestLanes::PushOnHeaps(NearestSlot* slots, int k, unsigned lanes,
                               const std::array<double, kLanes>& keys,
                               std::int64_t id) {
  std::array<double, kLanes> worst_keys{};
  std::array<std::int64_t, kLanes> worst_ids{};
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::span<SplitKey> heap = HeapOf(slots, k, lane);
    const SplitKey entry{keys[lane], id};
    if ((lanes >> lane & 1) != 0 && entry < heap[0]) ReplaceTop(heap, entry);
    worst_keys[lane] = heap[0].value;
    worst_ids[lane] = heap[0].id;
  }
  slots[1] = {Reals::Load(worst_keys.data()), Integers::Load(worst_ids.data())};
  slots[0].key = slots[1].key * slots[1].key * kKeySlack;
}

}  // namespace copse::internal
