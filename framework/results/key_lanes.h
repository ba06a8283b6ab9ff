#pragma once

#include <span>

#include "copse/base/internal/buffer.h"
#include "copse/framework/results/worst.h"

namespace copse::internal {

// The k best candidates of each query in a block. The worst is always in slot
// 0. For a small k the others follow in order, and for a large one LaneHeaps
// do.
class KeyLists {
 public:
  static std::size_t SlotsFor(int k) { return k > kLongestInOrder ? k + 1 : k; }

  KeyLists(Candidates* slots, int k) : slots_(slots), k_(k) {}

  const Candidates& worst() const { return slots_[0]; }
  void Clear() const;
  // Keeps the offers that beat their lane's worst.
  void Insert(const Candidates& offers) const;
  // Writes the k candidates from the best on, with the id -1 for an empty
  // place.
  void Sort(Candidates* sorted) const;

 private:
  static constexpr int kLongestInOrder = 64;

  Candidates* slots_;
  int k_;
};

// The `result` that a rule with Smallest is given, or with Largest if kSign is
// -1.
template <int kSign>
class KeyLanes {
 public:
  KeyLanes(KeyLists lists, const Mask& active)
      : lists_(lists), active_(active) {}

  // Each reference may be offered once to a query. A key of NaN is never kept.
  void Offer(const auto& pair, const Reals& key) { OfferIf(true, pair, key); }

  void OfferIf(const Mask& condition, const auto& pair, const Reals& key) {
    const Mask wins = MayKeep(condition, pair, key);
    if (Any(wins))
      lists_.Insert(
          Either(wins, {Signed(key), pair.reference.id()}, {kInfinity, kNoId}));
  }

  WorstByKey<Reals, Integers, kSign> worst() const {
    return {lists_.worst().key, lists_.worst().id};
  }

  // For the engine.
  Mask MayKeep(const Mask& condition, const auto& pair,
               const Reals& key) const {
    return condition && active_ &&
           IsBetter({Signed(key), pair.reference.id()}, lists_.worst());
  }

 private:
  static Reals Signed(const Reals& key) { return kSign > 0 ? key : -key; }

  KeyLists lists_;
  Mask active_;
};

// The KeyLanes of all blocks of a grain. It is used as a NearestSearch is.
template <int kSign>
class KeySearch {
 public:
  using Handle = KeyLanes<kSign>;

  static std::size_t BytesPerQuery(int k) {
    return KeyLists::SlotsFor(k) * sizeof(Candidates) / kLanes;
  }

  KeySearch(int k, const auto& grain)
      : k_(k), slots_(grain.blocks() * KeyLists::SlotsFor(k)), sorted_(k) {
    for (int block = 0; block < grain.blocks(); ++block) ListsOf(block).Clear();
  }

  Handle Read(int block) { return {ListsOf(block), false}; }

  void Update(int block, const Mask& active, auto step) {
    Handle best(ListsOf(block), active);
    step(best);
  }

  void Sort(int block) { ListsOf(block).Sort(sorted_.data()); }
  std::span<const Candidates> sorted() const { return sorted_; }
  static double Reported(double key) { return kSign * key; }

 private:
  KeyLists ListsOf(int block) {
    return {&slots_[block * KeyLists::SlotsFor(k_)], k_};
  }

  int k_;
  Buffer<Candidates> slots_;
  Buffer<Candidates> sorted_;
};

}  // namespace copse::internal
