#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "copse/framework/results/candidate_tags.h"
#include "copse/framework/results/nearest_lanes.h"
#include "copse/trees/internal/rows.h"

namespace copse::internal {

// The k nearest of each lane, kept only roughly in order, which is much
// quicker.
//
// An entry's square and id stay in the cell where they were put. What is sorted
// is a list of tags, each with the number of a cell. One step of an insertion
// into all eight lists is then one minimum and one maximum.
//
// Entries of one grade are in no order, and those of neighbouring grades may be
// at the same rounded distance. They are compared in full when one of them has
// to go.
class CoarseLists {
 public:
  // More would leave too few bits to tell grades apart.
  static constexpr int kLongest = 255;
  // The tags of so many fit in the registers of AVX-512.
  static constexpr int kLongestHeld = 24;

  static std::int64_t SlotsFor(std::int64_t k) {
    constexpr std::int64_t kPerSlot = sizeof(Candidates) / sizeof(LaneTags);
    return k + 1 + (k + 1 + kPerSlot) / kPerSlot;
  }

  CoarseLists(Candidates* slots, int k)
      : cells_(reinterpret_cast<ValueAndId*>(slots)),
        tags_(reinterpret_cast<LaneTags*>(slots + k + 1)),
        k_(k),
        cell_bits_(~0U >> std::countl_zero(static_cast<unsigned>(k))) {}

  void Clear() {
    for (int i = 0; i <= k_; ++i) tags_[i] = LaneTags{} + (kEmptyTag + k_ - i);
    tags_[k_ + 1] = LaneTags{};
  }

  // Takes offers from `next`, and returns the one that it stops before: the
  // end, or the one after a tie. An infinite square is no offer. kHeld is k, or
  // 0 to leave the tags in memory.
  template <int kHeld>
  int InsertUntilTie(const NearestLanes::Offers& offers, int next, int end) {
    LaneTags held[kHeld + 2];
    LaneTags* const tags = kHeld > 0 ? held : tags_;
    if constexpr (kHeld > 0) CopyTags<kHeld + 1>(tags_, held);
    held[kHeld + 1] = LaneTags{};
    do {
      const LaneTags cells = tags[0] & cell_bits_;
      Put(offers.squares[next], offers.ids[next], cells);
      Sift(tags, kHeld > 0 ? kHeld : k_,
           (TopsOf(offers.squares[next]) & ~cell_bits_) | cells);
    } while (++next < end && !AnyOf(Tied(tags)));
    if constexpr (kHeld > 0) CopyTags<kHeld + 1>(held, tags_);
    return next;
  }

  // In a tie, the tags of the two worst entries are too close to show their
  // order.
  bool HasTie() const { return AnyOf(Tied(tags_)); }

  // It must be called after a tie, before the next insertion. For each lane
  // that had one, it calls on_tie(lane, worst) with the key and id of the
  // lane's worst.
  template <class OnTie>
  void BreakTies(bool on_sphere, OnTie on_tie) {
    const LaneTags tied = Tied(tags_);
    unsigned lanes = 0;
    for (int lane = 0; lane < kLanes; ++lane) lanes |= tied[lane] & 1U << lane;
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      on_tie(lane, BreakTie(lane, on_sphere));
    }
  }

  // A squared distance above this is worse than all k entries.
  Reals Limit() const {
    const LaneTags above = (tags_[1] | cell_bits_) + 2;
    return RealOfBits(
        Widen(above < kEmptyTag ? above : LaneTags{} + kEmptyTag, 32));
  }

  // Writes the squares and ids by grade, from the best on. It uses no gather
  // instruction, which is slower on most processors.
  void CopyRoughly(Candidates* slots) const {
    for (int place = 0; place < k_; ++place) {
      const LaneTags tags = tags_[k_ - place];
      const volatile LaneTags offsets = OffsetsOf(tags & cell_bits_);
      Candidates& slot = slots[place];
      for (int lane = 0; lane < kLanes; ++lane) {
        const ValueAndId& cell = *CellAt(offsets[lane]);
        SetLane(slot.key, lane, cell.value);
        SetLane(slot.id, lane, cell.id);
      }
      if (!AnyOf(tags >= kEmptyTag)) [[likely]]
        continue;
      const Mask is_filled = Widen(tags, 0) < kEmptyTag;
      slot = {Select(is_filled, slot.key, kInfinity),
              Select(is_filled, slot.id, kNoId)};
    }
  }

 private:
  template <int kCount>
  static void CopyTags(const LaneTags* from, LaneTags* to) {
#pragma GCC unroll 32
    for (int i = 0; i < kCount; ++i) to[i] = from[i];
  }

  static Integers Widen(const LaneTags& values, int shift) {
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

  // In bytes, of each lane's cell of this number.
  static LaneTags OffsetsOf(const LaneTags& cells) {
    return (cells * kLanes + LaneTags{0, 1, 2, 3, 4, 5, 6, 7}) *
           sizeof(ValueAndId);
  }

  ValueAndId* CellAt(std::uint32_t offset) const {
    return reinterpret_cast<ValueAndId*>(reinterpret_cast<std::byte*>(cells_) +
                                         offset);
  }

  void Put(const Reals& squares, std::int64_t id, const LaneTags& cells) const {
    using Entry [[gnu::vector_size(sizeof(ValueAndId))]] = double;
    // Through memory, since taking a lane from a register costs more.
    const volatile LaneTags offsets = OffsetsOf(cells);
    Entry entry = {0, RealOfBits(id)};
    for (int lane = 0; lane < kLanes; ++lane) {
      entry[0] = GetLane(squares, lane);
      std::memcpy(static_cast<void*>(CellAt(offsets[lane])), &entry,
                  sizeof(entry));
    }
  }

  // The most by which tags of neighbouring grades differ.
  std::uint32_t CloseTags() const { return 2 * cell_bits_ + 1; }

  LaneTags Tied(const LaneTags* tags) const {
    return tags[0] - tags[1] <= CloseTags() && tags[0] < kEmptyTag;
  }

  ValueAndId& CellOf(std::uint32_t tag, int lane) const {
    return cells_[std::size_t{tag & cell_bits_} * kLanes + lane];
  }

  // Moves the worst of the k + 1 entries to the spare cell, so that it is
  // dropped. The second worst goes to the head of the list, and its key and id
  // are returned. Only entries at one distance change their grade.
  ValueAndId BreakTie(int lane, bool on_sphere) const {
    const auto exact = [&](const ValueAndId& cell) {
      return ValueAndId{KeyOfSquare(cell.value, on_sphere), cell.id};
    };
    // Only squares that differ in their last bits need their roots.
    const auto order = [&](ValueAndId& worse, ValueAndId& better) {
      const double gap = std::abs(worse.value - better.value);
      const bool needs_roots =
          gap > 0 && gap <= (kKeySlack - 1) * 2 * worse.value;
      if (needs_roots ? exact(worse) < exact(better) : worse < better)
        std::swap(worse, better);
    };
    const std::uint32_t first = tags_[1][lane];
    ValueAndId& leaving = CellOf(tags_[0][lane], lane);
    ValueAndId& last = CellOf(first, lane);
    order(leaving, last);
    for (int i = 2; i <= k_ && first - tags_[i][lane] <= CloseTags(); ++i) {
      order(last, CellOf(tags_[i][lane], lane));
      order(leaving, last);
    }
    return exact(last);
  }

  ValueAndId* cells_;  // k + 1 for each lane.
  // The first is that of the spare cell. The next k run from the worst entry to
  // the best, and a 0 ends them.
  LaneTags* tags_;
  int k_;
  std::uint32_t cell_bits_;
};

}  // namespace copse::internal
