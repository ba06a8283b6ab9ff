#include "copse/framework/results/candidates.h"

#include <algorithm>

#include "copse/trees/internal/rows.h"

namespace copse::internal {
namespace {

std::span<ValueAndId> HeapOf(Candidates* memory, std::size_t k, int lane) {
  static_assert(sizeof(Candidates) == kLanes * sizeof(ValueAndId));
  return {reinterpret_cast<ValueAndId*>(memory) + lane * k, k};
}

void ReplaceTop(std::span<ValueAndId> heap, ValueAndId entry) {
  std::size_t at = 0;
  for (std::size_t child = 1; child < heap.size(); child = 2 * at + 1) {
    if (child + 1 < heap.size()) child += heap[child] < heap[child + 1] ? 1 : 0;
    if (heap[child] < entry) break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = entry;
}

}  // namespace

void LaneHeaps::Clear() const {
  for (int lane = 0; lane < kLanes; ++lane) {
    std::ranges::fill(HeapOf(memory_, k_, lane), ValueAndId{kInfinity, kNoId});
  }
}

Candidates LaneHeaps::Push(const Candidates& offers) const {
  auto keys = offers.key.ToArray();
  auto ids = offers.id.ToArray();
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::span<ValueAndId> heap = HeapOf(memory_, k_, lane);
    const ValueAndId offered{keys[lane], ids[lane]};
    if (offered < heap[0]) ReplaceTop(heap, offered);
    keys[lane] = heap[0].value;
    ids[lane] = heap[0].id;
  }
  return {Reals::Load(keys.data()), Integers::Load(ids.data())};
}

void LaneHeaps::Sort(Candidates* sorted) const {
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::span<ValueAndId> heap = HeapOf(memory_, k_, lane);
    // With the worst first, it is still a heap.
    std::sort(heap.rbegin(), heap.rend());
    for (int place = 0; place < k_; ++place) {
      SetLane(sorted[place].key, lane, heap[k_ - 1 - place].value);
      SetLane(sorted[place].id, lane, heap[k_ - 1 - place].id);
    }
  }
}

}  // namespace copse::internal
