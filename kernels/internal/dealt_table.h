#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "copse/kernels/internal/slab.h"

namespace copse::internal {

inline constexpr std::int64_t kNobody = -1;

// Rows dealt out to the ranks by id. Each slot takes as many ids as there are
// ranks, one on each, and the deal starts at a scrambled rank. So no pattern in
// the ids makes one rank hold, or be asked for, much more than its share.
template <class Row>
class DealtTable {
 public:
  // Collective. For the slots from `first` to `end`, with the rows unset.
  DealtTable(const Context& context, std::int64_t first, std::int64_t end)
      : context_(context),
        ranks_(context.size()),
        rank_(context.rank()),
        first_(first),
        rows_(context, end - first) {}

  Row& operator[](std::int64_t slot) { return rows_[slot - first_]; }
  const Row& operator[](std::int64_t slot) const {
    return rows_[slot - first_];
  }
  std::int64_t IdAt(std::int64_t slot) const {
    const std::int64_t turn = rank_ - Scramble(slot, ranks_);
    return slot * ranks_ + turn + (turn < 0 ? ranks_ : 0);
  }

  // Collective, and on threads. Calls use(i, the row of id_of(i)) for each i
  // below `count`, unless that is kNobody. `use` changes no row that is named.
  template <class IdOf, class Use>
  void LookUp(std::int64_t count, IdOf id_of, Use use) const {
    LookUpAmong(first_, first_ + rows_.size(), count, id_of, use);
  }

  // The same, where all the ids are in the slots from `first` to `end`.
  template <class IdOf, class Use>
  void LookUpAmong(std::int64_t first, std::int64_t end, std::int64_t count,
                   IdOf id_of, Use use) const {
    if (ranks_ == 1) return Visit(rows_.data(), first_, count, id_of, use);
    // One thread copies all the rows. That is quicker if they are few beside
    // what each thread needs.
    const std::int64_t total = (end - first) * ranks_;
    if (total <= 1024 ||
        total * std::int64_t{sizeof(Row)} <=
            AllReduce(context_, count / context_.threads()) / ranks_) {
      const Slab<Row> all(AllGather(
          context_, rows_.words().middleRows(first - first_, end - first)));
      const auto row_of = [&](auto i) {
        return RowOf(id_of(i), first, end - first);
      };
      return Visit(all.data(), 0, count, row_of, use);
    }
    InBatches(
        count, id_of, rows_.size(),
        [&](auto done, const auto& rows, const auto& same) {
          const Slab<Row> found(LookUpRows(context_, rows_.words(), rows));
          ForEachIndex(context_, rows.size(), [&](auto i) {
            if (same[i] != kNobody) use(done + i, found[same[i]]);
          });
        });
  }

  // Collective, and on threads. Calls apply(the row of id_of(i), make(i)) on
  // its holder, likewise. Of a rank's calls for one id, all but the first may
  // be left out.
  template <class IdOf, class Make, class Apply>
  void Update(std::int64_t count, IdOf id_of, Make make, Apply apply) {
    if (ranks_ == 1) {
      return Visit(rows_.data(), first_, count, id_of,
                   [&](auto i, Row& row) { apply(row, make(i)); });
    }
    constexpr int kRowBits = 40;
    constexpr std::int64_t kStride = std::int64_t{1} << kRowBits;
    struct Letter {
      std::int64_t row;
      decltype(make(count)) value;
    };
    InBatches(count, id_of, kStride,
              [&](auto done, const auto& rows, const auto& /*same*/) {
                const Slab<Letter> letters = Delivered(
                    context_,
                    InParts(
                        context_, rows.size(), ranks_,
                        [&](auto i) { return rows[i] >> kRowBits; },
                        [&](auto i) {
                          return Letter{rows[i] % kStride, make(done + i)};
                        }));
                Visit(
                    rows_.data(), 0, letters.size(),
                    [&](auto i) { return letters[i].row; },
                    [&](auto i, Row& row) { apply(row, letters[i].value); });
              });
  }

 private:
  static constexpr std::int64_t kRange = 1 << 14;

  // Where each rank's rows from the slot `first` lie `stride` after the last's.
  std::int64_t RowOf(std::int64_t id, std::int64_t first,
                     std::int64_t stride) const {
    const std::int64_t turn = id % ranks_ + Scramble(id / ranks_, ranks_);
    const std::int64_t holder = turn - (turn < ranks_ ? 0 : ranks_);
    return id == kNobody ? kNobody : holder * stride + id / ranks_ - first;
  }

  // Calls step(i, rows[row_of(i) - first]), unless that is kNobody.
  template <class Held, class RowOfIndex, class Step>
  void Visit(Held* rows, std::int64_t first, std::int64_t count,
             RowOfIndex row_of, Step step) const {
    constexpr std::int64_t kAhead = 32;
    ForRanges(context_, count, kRange, [&](auto begin, auto end) {
      std::array<std::int64_t, kAhead> coming{};
      for (std::int64_t i = begin; i < end + kAhead; ++i) {
        std::int64_t& row = coming[i % kAhead];
        if (i >= begin + kAhead && row != kNobody)
          step(i - kAhead, rows[row - first]);
        row = i < end ? row_of(i) : kNobody;
        __builtin_prefetch(rows + std::max<std::int64_t>(row - first, 0));
      }
    });
  }

  // Calls step(how many are done, rows, same) for each batch. Most repeats are
  // struck from `rows`, to spare a popular row's holder, and `same` tells where
  // each row stands.
  template <class IdOf, class Step>
  void InBatches(std::int64_t count, IdOf id_of, std::int64_t stride,
                 Step step) const {
    constexpr int kRemembered = 1024;
    const std::int64_t length =
        kRange * std::max<std::int64_t>(4 * context_.threads(), ranks_ / 16);
    const std::int64_t batches =
        AllReduce(context_, (count + length - 1) / length,
                  [](auto a, auto b) { return std::max(a, b); });
    Slab<std::int64_t> rows(context_, std::min(count, length));
    Slab<std::int64_t> same(context_, rows.size());
    for (std::int64_t done = 0; done < batches * length; done += length) {
      const auto size = std::clamp<std::int64_t>(count - done, 0, length);
      ForRanges(context_, size, kRange, [&](auto begin, auto end) {
        std::array<std::array<std::int64_t, 2>, kRemembered> seen;
        seen.fill({kNobody, kNobody});
        for (std::int64_t i = begin; i < end; ++i) {
          const std::int64_t id = id_of(done + i);
          auto& [known, place] = seen[Scramble(id, kRemembered)];
          if (known != id) place = id == kNobody ? kNobody : i;
          known = id;
          same[i] = place;
          rows[i] = place == i ? RowOf(id, first_, stride) : kNobody;
        }
      });
      step(done, Eigen::VectorX<std::int64_t>::Map(rows.data(), size), same);
    }
  }

  Context context_;
  std::int64_t ranks_;
  std::int64_t rank_;
  std::int64_t first_;
  Slab<Row> rows_;
};

}  // namespace copse::internal
