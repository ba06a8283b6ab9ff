#include "copse/framework/results/union_find.h"

#include <algorithm>
#include <utility>

#include "copse/base/error.h"
#include "copse/comm/threads.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kMostSlots = std::numeric_limits<UnionFind::Slot>::max();

}  // namespace

void UnionFind::Accessor::JoinRun(std::int64_t first, std::int64_t size) {
  const Slot head = SlotOf(first);
  std::int64_t run = sets_.RunAt(head);
  if (run >= size) return;
  if (head + static_cast<std::uint64_t>(size) <= sets_.owned_) {
    for (; run < size; run += sets_.RunAt(head + run)) {
      Unite(head, head + run);
    }
  } else {
    sets_.far_runs_.With(first / kBundle, [&](auto& runs) {
      runs[first] = std::max(runs[first], first + size);
    });
  }
  sets_.SetRun(head, std::max(run, size));
}

bool UnionFind::Accessor::IsOneSet(std::int64_t first, std::int64_t size) {
  const Slot head = SlotOf(first);
  const std::int64_t known = sets_.RunAt(head);
  if (known >= size) return true;
  const Slot root = sets_.Find(head);
  std::int64_t run = known;
  while (run < size) {
    const Slot next = SlotOf(first + run);
    if (sets_.Find(next) != root) break;
    run += sets_.RunAt(next);
  }
  if (run > known) sets_.SetRun(head, run);
  return run >= size;
}

UnionFind::Slot UnionFind::Accessor::FarSlot(std::int64_t position) {
  const std::int64_t bundle = position / kBundle;
  Known& known = known_[bundle % known_.size()];
  if (known.bundle != bundle) known = {bundle, sets_.SlotOfBundle(bundle)};
  return known.slot + position % kBundle;
}

UnionFind::UnionFind(const Context& context, std::int64_t first,
                     std::int64_t owned, std::int64_t total)
    : first_(first),
      owned_(owned),
      own_(owned),
      chunks_((std::min(total + kChunk, kMostSlots - kChunk) - owned) / kChunk +
              1) {
  ForEachIndex(context, owned, [&](std::int64_t slot) {
    own_[slot] = {static_cast<Slot>(slot), 1};
  });
}

std::vector<std::int64_t> UnionFind::FarLinks() {
  std::vector<std::int64_t> ends;
  ends.reserve(2 * bundles_.size() * kBundle);
  for (Slot slot = owned_; slot < owned_ + bundles_.size() * kBundle; ++slot) {
    const Slot root = Find(slot);
    if (root != slot)
      ends.insert(ends.end(), {PositionOf(slot), PositionOf(root)});
  }
  return ends;
}

std::map<std::int64_t, std::int64_t> UnionFind::TakeFarRuns() {
  std::map<std::int64_t, std::int64_t> all;
  far_runs_.ForEach([&](auto& runs) { all.merge(runs); });
  return all;
}

// A race may shorten a run, which then is only found again.
void UnionFind::SetRun(Slot slot, std::int64_t run) {
  std::atomic_ref(At(slot).run)
      .store(std::min(run, kMostSlots), std::memory_order_relaxed);
}

UnionFind::Slot UnionFind::SlotOfBundle(std::int64_t bundle) {
  return slot_of_bundle_.With(bundle, [&](auto& slots) {
    const auto found = slots.find(bundle);
    if (found != slots.end()) return found->second;
    const Slot slot = AddBundle(bundle);
    return slots[bundle] = slot;
  });
}

UnionFind::Slot UnionFind::AddBundle(std::int64_t bundle) {
  const std::lock_guard lock(mutex_);
  const std::size_t taken = bundles_.size() * kBundle;
  if (taken / kChunk >= chunks_.size()) {
    throw InputError("a rank has linked over 4e9 points: use more ranks");
  }
  auto& chunk = chunks_[taken / kChunk];
  if (!chunk) chunk = std::make_unique<std::array<Entry, kChunk>>();
  const auto first = static_cast<Slot>(owned_ + taken);
  for (Slot slot = first; slot < first + kBundle; ++slot) At(slot) = {slot, 1};
  bundles_.push_back(bundle);
  return first;
}

std::int64_t UnionFind::PositionOf(Slot slot) const {
  if (slot < owned_) return first_ + slot;
  const auto far = static_cast<std::int64_t>(slot - owned_);
  return bundles_[far / kBundle] * kBundle + far % kBundle;
}

}  // namespace copse::internal
