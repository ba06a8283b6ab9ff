#pragma once

#include <array>
#include <bit>
#include <cstdint>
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

  // An infinite square is no offer. After a tie, on_tie(lane, key and id) is
  // told of the lane's worst.
  template <class OnTie>
  void Insert(const Reals& squares, std::int64_t id, bool on_sphere,
              OnTie on_tie) {
    Ranks* const ranks = ranks_;
    const auto* const halves = reinterpret_cast<const Ranks*>(&squares);
    const Ranks tops = __builtin_shufflevector(halves[0], halves[1], 1, 3, 5, 7,
                                               9, 11, 13, 15);
    const Ranks entry = (tops & ~cell_bits_) | (ranks[0] & cell_bits_);
    for (int lane = 0; lane < kLanes; ++lane) {
      CellOf(ranks[0][lane], lane) = {GetLane(squares, lane), id};
    }

    Ranks here = ~Ranks{};
#pragma GCC unroll 4
    for (int i = 0, k = k_; i <= k; ++i) {
      const Ranks next = ranks[i + 1];
      const Ranks higher = next > entry ? next : entry;
      ranks[i] = here < higher ? here : higher;
      here = next;
    }

    const auto tied = ranks[0] - ranks[1] <= CloseRanks() && ranks[0] < kEmpty;
    const auto words = std::bit_cast<std::array<std::uint64_t, 4>>(tied);
    if ((words[0] | words[1] | words[2] | words[3]) == 0) [[likely]]
      return;
    for (int lane = 0; lane < kLanes; ++lane) {
      if (tied[lane] != 0) on_tie(lane, BreakTie(lane, on_sphere));
    }
  }

  // No greater square shares a key with an entry.
  Reals Limit() const {
    const Ranks above = (ranks_[1] | cell_bits_) + 2;
    const Ranks tops = above < kEmpty ? above : Ranks{} + kEmpty;
    const struct {
      Ranks first, second;
    } halves = {
        __builtin_shufflevector(Ranks{}, tops, 0, 8, 1, 9, 2, 10, 3, 11),
        __builtin_shufflevector(Ranks{}, tops, 4, 12, 5, 13, 6, 14, 7, 15)};
    return Reals::Load(reinterpret_cast<const double*>(&halves));
  }

  // A lane's squares and ids from the best to the worst, but for close ones.
  SplitKey Roughly(int place, int lane) const {
    const std::uint32_t rank = ranks_[k_ - place][lane];
    return rank < kEmpty ? CellOf(rank, lane) : SplitKey{kInfinity, kNoId};
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  using Ranks
      [[gnu::vector_size(4 * kLanes), gnu::aligned(8), gnu::may_alias]] =
          std::uint32_t;

  static constexpr std::uint32_t kEmpty =
      std::bit_cast<std::uint64_t>(kInfinity) >> 32;

  // The most by which ranks of neighbouring grades differ.
  std::uint32_t CloseRanks() const { return 2 * cell_bits_ + 1; }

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
