#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "copse/framework/internal/nearest.h"
#include "copse/trees/internal/rows.h"

namespace copse::internal {

// Views the k nearest of each lane. An entry's square and id stay in the cell
// where they were put, and only ranks are kept in order. A rank is 32 bits: the
// entry's grade, which is the top of its square, and then the number of its
// cell. So a step along all eight lists is one minimum and one maximum.
//
// Squares of one grade are in no order, and those of neighbouring grades may
// share a key. Such entries are compared in full when one of them has to go.
class RankedLists {
 public:
  // More would leave too few bits to tell grades apart.
  static constexpr int kLongest = 255;
  // The ranks of so many fit in the registers.
  static constexpr int kLongestHeld = 16;

  static std::int64_t SlotsFor(std::int64_t k) {
    constexpr std::int64_t kPerSlot = sizeof(NearestSlot) / sizeof(Ranks);
    return k + 1 + (k + 1 + kPerSlot) / kPerSlot;
  }

  RankedLists(NearestSlot* slots, int k)
      : cells_(reinterpret_cast<SplitKey*>(slots)),
        ranks_(reinterpret_cast<Ranks*>(slots + k + 1)),
        k_(k),
        cell_bits_(~0U >> std::countl_zero(static_cast<unsigned>(k))) {}

  void Clear() {
    for (int i = 0; i <= k_; ++i) ranks_[i] = Ranks{} + (kEmpty + k_ - i);
    ranks_[k_ + 1] = Ranks{};
  }

  // Takes offers from `next`, and returns the one that it stops before: the
  // end, or the one after a tie. An infinite square is no offer. kHeld is k, or
  // 0 to leave the ranks in memory.
  template <int kHeld>
  int InsertUntilTie(const NearestLanes::Offers& offers, int next, int end) {
    Ranks held[kHeld + 2];
    Ranks* const ranks = kHeld > 0 ? held : ranks_;
    if constexpr (kHeld > 0) CopyRanks<kHeld + 1>(ranks_, held);
    held[kHeld + 1] = Ranks{};
    do {
      const Ranks cells = ranks[0] & cell_bits_;
      Put(offers.squares[next], offers.ids[next], cells);
      Sift(ranks, kHeld > 0 ? kHeld : k_,
           (TopsOf(offers.squares[next]) & ~cell_bits_) | cells);
    } while (++next < end && !AnyOf(Tied(ranks)));
    if constexpr (kHeld > 0) CopyRanks<kHeld + 1>(held, ranks_);
    return next;
  }

  bool HasTie() const { return AnyOf(Tied(ranks_)); }

  // Before the next insertion. on_tie(lane, key and id) is told of the lane's
  // worst.
  template <class OnTie>
  void BreakTies(bool on_sphere, OnTie on_tie) {
    const Ranks tied = Tied(ranks_);
    unsigned lanes = 0;
    for (int lane = 0; lane < kLanes; ++lane) lanes |= tied[lane] & 1U << lane;
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      on_tie(lane, BreakTie(lane, on_sphere));
    }
  }

  // No greater square shares a key with an entry.
  Reals Limit() const {
    const Ranks above = (ranks_[1] | cell_bits_) + 2;
    return RealOfBits(Widen(above < kEmpty ? above : Ranks{} + kEmpty, 32));
  }

  // Writes the squares and ids from the best to the worst, but for close ones.
  // With no gather instruction, which is slower on most processors.
  void CopyRoughly(NearestSlot* slots) const {
    for (int place = 0; place < k_; ++place) {
      const Ranks ranks = ranks_[k_ - place];
      const volatile Ranks offsets = OffsetsOf(ranks & cell_bits_);
      NearestSlot& slot = slots[place];
      for (int lane = 0; lane < kLanes; ++lane) {
        const SplitKey& cell = *CellAt(offsets[lane]);
        SetLane(slot.key, lane, cell.value);
        SetLane(slot.id, lane, cell.id);
      }
      if (!AnyOf(ranks >= kEmpty)) [[likely]]
        continue;
      const Mask is_filled = Widen(ranks, 0) < kEmpty;
      slot = {Select(is_filled, slot.key, kInfinity),
              Select(is_filled, slot.id, kNoId)};
    }
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  using Ranks
      [[gnu::vector_size(4 * kLanes), gnu::aligned(8), gnu::may_alias]] =
          std::uint32_t;

  static constexpr std::uint32_t kEmpty =
      std::bit_cast<std::uint64_t>(kInfinity) >> 32;

  template <int kCount>
  static void CopyRanks(const Ranks* from, Ranks* to) {
#pragma GCC unroll 32
    for (int i = 0; i < kCount; ++i) to[i] = from[i];
  }

  static Ranks TopsOf(const Reals& squares) {
    const auto* const halves = reinterpret_cast<const Ranks*>(&squares);
    return __builtin_shufflevector(halves[0], halves[1], 1, 3, 5, 7, 9, 11, 13,
                                   15);
  }

  static Integers Widen(const Ranks& values, int shift) {
    return FromParts<Integers>([&](int i) {
      constexpr PartTag<std::uint64_t> kWide;
      const auto narrow = hn::LoadU(
          hn::Rebind<std::uint32_t, PartTag<std::uint64_t>>(),
          reinterpret_cast<const std::uint32_t*>(&values) + i * kPartLanes);
      return hn::BitCast(
          Integers::Tag(),
          hn::ShiftLeftSame(hn::PromoteTo(kWide, narrow), shift));
    });
  }

  static bool AnyOf(const Ranks& flags) {
    constexpr PartTag<std::uint32_t> kTag;
    const auto* const words = reinterpret_cast<const std::uint32_t*>(&flags);
    auto any = hn::LoadU(kTag, words);
    for (int at = hn::MaxLanes(kTag); at < kLanes; at += hn::MaxLanes(kTag)) {
      any = hn::Or(any, hn::LoadU(kTag, words + at));
    }
    return !hn::AllFalse(kTag, hn::MaskFromVec(any));
  }

  static void Sift(Ranks* ranks, int k, const Ranks& entry) {
    Ranks here = ~Ranks{};
#pragma GCC unroll 17
    for (int i = 0; i <= k; ++i) {
      const Ranks next = ranks[i + 1];
      const Ranks higher = next > entry ? next : entry;
      ranks[i] = here < higher ? here : higher;
      here = next;
    }
  }

  // In bytes, of each lane's cell of this number.
  static Ranks OffsetsOf(const Ranks& cells) {
    return (cells * kLanes + Ranks{0, 1, 2, 3, 4, 5, 6, 7}) * sizeof(SplitKey);
  }

  SplitKey* CellAt(std::uint32_t offset) const {
    return reinterpret_cast<SplitKey*>(reinterpret_cast<std::byte*>(cells_) +
                                       offset);
  }

  void Put(const Reals& squares, std::int64_t id, const Ranks& cells) const {
    using Entry [[gnu::vector_size(sizeof(SplitKey))]] = double;
    // Through memory, since taking a lane from a register costs more.
    const volatile Ranks offsets = OffsetsOf(cells);
    Entry entry = {0, RealOfBits(id)};
    for (int lane = 0; lane < kLanes; ++lane) {
      entry[0] = GetLane(squares, lane);
      std::memcpy(static_cast<void*>(CellAt(offsets[lane])), &entry,
                  sizeof(entry));
    }
  }

  // The most by which ranks of neighbouring grades differ.
  std::uint32_t CloseRanks() const { return 2 * cell_bits_ + 1; }

  Ranks Tied(const Ranks* ranks) const {
    return ranks[0] - ranks[1] <= CloseRanks() && ranks[0] < kEmpty;
  }

  SplitKey& CellOf(std::uint32_t rank, int lane) const {
    return cells_[std::size_t{rank & cell_bits_} * kLanes + lane];
  }

  // Leaves the very worst in the spare cell, and the next in the first, whose
  // key and id it gives. Only entries of one key move between grades.
  SplitKey BreakTie(int lane, bool on_sphere) const {
    const auto exact = [&](const SplitKey& cell) {
      return SplitKey{KeyOfSquare(cell.value, on_sphere), cell.id};
    };
    const auto order = [&](SplitKey& worse, SplitKey& better) {
      if (exact(worse) < exact(better)) std::swap(worse, better);
    };
    const std::uint32_t first = ranks_[1][lane];
    SplitKey& leaving = CellOf(ranks_[0][lane], lane);
    SplitKey& last = CellOf(first, lane);
    order(leaving, last);
    for (int i = 2; i <= k_ && first - ranks_[i][lane] <= CloseRanks(); ++i) {
      order(last, CellOf(ranks_[i][lane], lane));
      order(leaving, last);
    }
    return exact(last);
  }

  SplitKey* cells_;  // k + 1 for each lane.
  Ranks* ranks_;     // Of the spare cell, of the k from the worst on, and 0.
  int k_;
  std::uint32_t cell_bits_;
};

}  // namespace copse::internal
