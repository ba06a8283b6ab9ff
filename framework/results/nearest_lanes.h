#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "copse/base/internal/buffer.h"
#include "copse/framework/results/worst.h"

namespace copse::internal {

// A block's search is kept in slots, each the size of one Candidates.
// This one's key is the greatest squared distance that may still win.
inline constexpr int kLimitSlot = 0;
// This one is the worst candidate, whose key is a distance. For k = 1 it is the
// last.
inline constexpr int kWorstSlot = 1;
// From here on lie the lists, in one of their forms.
inline constexpr int kFirstListSlot = 2;

enum class ListForm : std::uint8_t {
  kNone,      // Nothing has been offered, and the slots are not yet filled.
  kUnsorted,  // CoarseLists, or LaneHeaps if k is large.
  kSorted,    // SortedLists.
};

// The k nearest references of each query in a block, by distance and then id.
// It is the `result` that a rule with Nearest is given.
//
// It is a view of the block's slots.
class NearestLanes {
 public:
  static std::int64_t SlotsFor(std::int64_t k);

  // Offers wait here until the end of a leaf. To decide on each at once would
  // cost a branch that cannot be predicted.
  struct Offers {
    static constexpr int kCapacity = 127;
    std::array<Reals, kCapacity + 1> squares;
    std::array<std::int64_t, kCapacity + 1> ids;
  };

  // Puts `count` offers in the slots. Each small k has a function of its own.
  using Inserter = void (*)(Candidates* slots, int k, bool on_sphere,
                            Offers& offers, int count);
  static Inserter InserterFor(int k, ListForm form);
  static constexpr int kLongestSorted = 26;

  NearestLanes(Candidates* slots, int k, bool on_sphere,
               const Mask& active = false, Offers* offers = nullptr,
               Inserter insert = nullptr, int most_waiting = 0)
      : slots_(slots),
        offers_(offers),
        insert_(insert),
        k_(k),
        most_waiting_(most_waiting),
        on_sphere_(on_sphere),
        active_(active),
        limit_(Select(active, slots[kLimitSlot].key, -1)) {}

  // Each reference may be offered once to a query.
  void Offer(const auto& pair) { OfferIf(true, pair); }

  void OfferIf(const Mask& condition, const auto& pair) {
    OfferAsIf(condition, pair, pair.reference.id());
  }
  // The number stands for the reference's id, in the results and in ties.
  void OfferAs(const auto& pair, std::int64_t number) {
    OfferAsIf(true, pair, number);
  }

  WorstNearest<Reals, Integers> worst() const {
    return {slots_[kLimitSlot].key, slots_[kWorstSlot].key,
            slots_[kWorstSlot].id};
  }

  // The rest is for the engine.
  Mask MayKeep(const Mask& condition, const auto& pair) const {
    return pair.distance.squared() <= limit_ && condition;
  }
  void set_active(const Mask& active) {
    active_ = active;
    limit_ = Select(active, slots_[kLimitSlot].key, -1);
  }
  void Clear(ListForm form);
  // Returns the k candidates from the nearest on, with the id -1 for an empty
  // place. They are written to `room`, unless the slots hold just that.
  const Candidates* Sort(ListForm form, Candidates* room);
  void InsertWaiting() {
    if (waiting_ > 0) insert_(slots_, k_, on_sphere_, *offers_, waiting_);
    waiting_ = 0;
  }

 private:
  void OfferAsIf(const Mask& condition, const auto& pair, std::int64_t number) {
    const Mask near = MayKeep(condition, pair);
    offers_->squares[waiting_] =
        Select(near, pair.distance.squared(), kInfinity);
    offers_->ids[waiting_] = number;
    waiting_ += Any(near) ? 1 : 0;
    if (waiting_ < most_waiting_) [[likely]]
      return;
    InsertWaiting();
    set_active(active_);
  }

  Candidates* slots_;
  Offers* offers_;
  Inserter insert_;
  int k_;
  int most_waiting_;
  int waiting_ = 0;
  bool on_sphere_;
  Mask active_;
  Reals limit_;
};

// The NearestLanes of all blocks of a grain.
class NearestSearch {
 public:
  using Handle = NearestLanes;

  static std::size_t BytesPerQuery(int k) {
    return NearestLanes::SlotsFor(k) * sizeof(Candidates) / kLanes;
  }

  NearestSearch(int k, const auto& grain)
      : k_(k),
        on_sphere_(grain.space().on_sphere()),
        stride_(NearestLanes::SlotsFor(k)),
        insert_unsorted_(NearestLanes::InserterFor(k, ListForm::kUnsorted)),
        insert_sorted_(NearestLanes::InserterFor(k, ListForm::kSorted)),
        forms_(grain.blocks()),
        slots_(grain.blocks() * stride_),
        room_(k) {
    for (int block = 0; block < grain.blocks(); ++block)
      std::fill_n(&slots_[block * stride_], kFirstListSlot,
                  Candidates{kInfinity, kNoId});
  }

  Handle Read(int block) { return {&slots_[block * stride_], k_, on_sphere_}; }
  const Reals& SquaredLimit(int block) const {
    return slots_[block * stride_ + kLimitSlot].key;
  }

  // The next update will offer nearly all that the block is to keep.
  void ExpectShortlist(int block) {
    if (k_ <= NearestLanes::kLongestSorted) Begin(block, ListForm::kSorted);
  }

  void Update(int block, const Mask& active, auto step) {
    constexpr int kWaitingForUnsorted = 32;
    const bool is_sorted =
        Begin(block, ListForm::kUnsorted) == ListForm::kSorted;
    NearestLanes::Offers offers;
    Handle nearest(&slots_[block * stride_], k_, on_sphere_, active, &offers,
                   is_sorted ? insert_sorted_ : insert_unsorted_,
                   is_sorted ? offers.kCapacity : kWaitingForUnsorted);
    step(nearest);
    nearest.InsertWaiting();
  }

  // Puts a block's candidates in `sorted()`, from the best on.
  void Sort(int block) {
    sorted_ = Read(block).Sort(Begin(block, ListForm::kUnsorted), room_.data());
  }
  std::span<const Candidates> sorted() const { return {sorted_, room_.size()}; }
  // What the user is given for a candidate's key.
  double Reported(double key) const { return ValueOfKey(key, on_sphere_); }

 private:
  // Gives the block's lists this form, unless they have one. Returns theirs.
  ListForm Begin(int block, ListForm form) {
    if (forms_[block] == ListForm::kNone) [[unlikely]]
      Read(block).Clear(forms_[block] = form);
    return forms_[block];
  }

  int k_;
  bool on_sphere_;
  std::size_t stride_;
  NearestLanes::Inserter insert_unsorted_;
  NearestLanes::Inserter insert_sorted_;
  std::vector<ListForm> forms_;
  Buffer<Candidates> slots_;
  Buffer<Candidates> room_;
  const Candidates* sorted_ = nullptr;
};

}  // namespace copse::internal
