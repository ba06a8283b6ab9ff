#include "copse/framework/results/tally.h"

#include <array>
#include <bit>

namespace copse::internal {
namespace {

constexpr int kCopies = 4;
constexpr std::int64_t kMostBinsToCopy = 512;

// Up to so many bins, a pass over the batch for each is quicker than looking up
// each value.
constexpr int kMostBinsToCount = 24 / kParts;
constexpr int kMostBinsToWeigh = 12 / kParts;

template <class T>
T SumOf(const Lanes<T>& lanes, const Mask& active) {
  const Lanes<T> chosen = Select(active, lanes, 0);
  auto sum = chosen.parts[0];
  for (int i = 1; i < kParts; ++i) sum = hn::Add(sum, chosen.parts[i]);
  return hn::GetLane(hn::SumOfLanes(PartTag<T>(), sum));
}

// Values of a batch, side by side, with room to write a whole vector at the
// end.
template <class T>
using Packed = std::array<T, (Tally::kBatch + 1) * kLanes>;

void FindCells(const BinTable& table, const Packed<double>& values, int count,
               Packed<std::int64_t>& cells) {
  for (int i = 0; i < count; i += kLanes) {
    const Integers found = table.CellOf(Reals::Load(&values[i]));
    ForEachPart([&](int part) {
      hn::StoreU(found.parts[part], Integers::Tag(),
                 &cells[i + part * kPartLanes]);
    });
  }
}

}  // namespace

Tally::Tally(const BinTables& axes, std::int64_t bins, bool is_weighted)
    : axes_(axes),
      is_weighted_(is_weighted),
      bins_(bins),
      copies_(bins <= kMostBinsToCopy ? kCopies : 1),
      sums_(bins * copies_) {}

void Tally::Add(const Batch& batch) {
  if (axes_.size() > 1 || axes_[0]->is_crowded()) {
    return is_weighted_ ? ScatterOnAxes<true>(batch)
                        : ScatterOnAxes<false>(batch);
  }
  const BinTable& table = *axes_[0];
  const double least = LowestLane(Select(batch.active, batch.least, kInfinity));
  const double most = HighestLane(Select(batch.active, batch.most, -kInfinity));
  if (table.Excludes(least, most)) return;
  const int lowest = table.BinOf(least);
  const int highest = table.BinOf(most);
  if (is_weighted_) {
    highest - lowest < kMostBinsToWeigh ? WeighByBin(batch, lowest, highest)
                                        : Scatter<true>(batch);
  } else {
    highest - lowest < kMostBinsToCount ? CountByEdge(batch, lowest, highest)
                                        : Scatter<false>(batch);
  }
}

// Counts the values below each edge between two bins, either of which may be
// outside the histogram.
HWY_FLATTEN void Tally::CountByEdge(const Batch& batch, int lowest,
                                    int highest) {
  const std::vector<double>& edges = axes_[0]->edges();
  std::int64_t before = 0;
  for (int bin = lowest; bin < highest; ++bin) {
    const Reals edge = edges[bin + 1];
    Integers counts = 0;
#pragma GCC unroll 4
    for (int i = 0; i < batch.size; ++i)
      counts += CountIf(batch.values[i] < edge);
    const std::int64_t below = SumOf(counts, batch.active);
    if (bin >= 0) sums_[bin].count += below - before;
    before = below;
  }
  if (highest < bins_) {
    sums_[highest].count +=
        std::int64_t{batch.size} * std::popcount(batch.active.bits()) - before;
  }
}

// A difference of two sums would lose the weight of a light bin to rounding, so
// each bin is summed by itself.
HWY_FLATTEN void Tally::WeighByBin(const Batch& batch, int lowest,
                                   int highest) {
  const std::vector<double>& edges = axes_[0]->edges();
  const Reals* const weights = batch.values + kBatch;
  for (std::int64_t bin = Max(lowest, 0); bin <= Min(highest, bins_ - 1);
       ++bin) {
    const Reals low = edges[bin];
    const Reals high = edges[bin + 1];
    Integers counts = 0;
    Reals weight = 0;
#pragma GCC unroll 4
    for (int i = 0; i < batch.size; ++i) {
      const Mask inside = batch.values[i] >= low && batch.values[i] < high;
      counts += CountIf(inside);
      weight += ZeroUnless(inside, weights[i]);
    }
    sums_[bin].count += SumOf(counts, batch.active);
    sums_[bin].weight += SumOf(weight, batch.active);
  }
}

// For one axis that is not crowded.
template <bool kWeighted>
HWY_FLATTEN void Tally::Scatter(const Batch& batch) {
  const BinTable& table = *axes_[0];
  Packed<double> values;
  Packed<double> weights;
  int count = 0;
  for (int i = 0; i < batch.size; ++i) {
    const Mask inside = batch.active && table.Contains(batch.values[i]);
    if constexpr (kWeighted)
      StoreChosen(batch.values[kBatch + i], inside, &weights[count]);
    count += StoreChosen(batch.values[i], inside, &values[count]);
  }
  Packed<std::int64_t> cells;
  FindCells(table, values, count, cells);

  const auto add = [&](int i, BinSum* copy) {
    BinSum& sum = copy[table.LookUp(values[i], cells[i])];
    ++sum.count;
    if constexpr (kWeighted) sum.weight += weights[i];
  };
  BinSum* const sums = sums_.data();
  const std::int64_t apart = copies_ > 1 ? bins_ : 0;
  int i = 0;
  for (; i + kCopies <= count; i += kCopies) {
    for (int copy = 0; copy < kCopies; ++copy)
      add(i + copy, sums + copy * apart);
  }
  for (; i < count; ++i) add(i, sums);
}

template <bool kWeighted>
HWY_FLATTEN void Tally::ScatterOnAxes(const Batch& batch) {
  std::array<Mask, kBatch> inside;
  for (int i = 0; i < batch.size; ++i) {
    inside[i] = batch.active;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      inside[i] =
          inside[i] && axes_[axis]->Contains(batch.values[axis * kBatch + i]);
    }
  }
  Packed<double> values;
  const auto pack = [&](std::size_t axis) {
    int count = 0;
    for (int i = 0; i < batch.size; ++i) {
      count += StoreChosen(batch.values[axis * kBatch + i], inside[i],
                           &values[count]);
    }
    return count;
  };
  Packed<std::int64_t> cells;
  Packed<int> bins;
  int count = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    const BinTable& table = *axes_[axis];
    count = pack(axis);
    FindCells(table, values, count, cells);
    const bool is_crowded = table.is_crowded();
    const int width = table.bins();
    for (int i = 0; i < count; ++i) {
      bins[i] = (axis > 0 ? bins[i] * width : 0) +
                (is_crowded ? table.Search(values[i], cells[i])
                            : table.LookUp(values[i], cells[i]));
    }
  }
  if constexpr (kWeighted) pack(axes_.size());
  BinSum* const sums = sums_.data();
  const std::int64_t apart = copies_ > 1 ? bins_ : 0;
  for (int i = 0; i < count; ++i) {
    BinSum& sum = sums[bins[i] + i % kCopies * apart];
    ++sum.count;
    if constexpr (kWeighted) sum.weight += values[i];
  }
}

void Tally::AddMany(const Integers& count, const Reals* values,
                    const Mask& active) {
  Mask inside = active;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    inside = inside && axes_[axis]->Contains(values[axis]);
  }
  ForEachLane(inside, [&](int lane) {
    std::int64_t bin = 0;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      bin = bin * axes_[axis]->bins() +
            axes_[axis]->BinOf(GetLane(values[axis], lane));
    }
    sums_[bin].count += GetLane(count, lane);
    if (is_weighted_) sums_[bin].weight += GetLane(values[axes_.size()], lane);
  });
}

void Tally::AddTo(std::span<BinSum> totals) const {
  for (std::int64_t i = 0; i < std::ssize(sums_); ++i) {
    totals[i % bins_] = totals[i % bins_] + sums_[i];
  }
}

}  // namespace copse::internal
