#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "copse/base/internal/buffer.h"
#include "copse/base/lanes.h"
#include "copse/framework/results/bin_table.h"

namespace copse::internal {

using BinTables = std::vector<std::shared_ptr<const BinTable>>;  // By axis.

struct BinSum {
  friend BinSum operator+(const BinSum& a, const BinSum& b) {
    return {a.count + b.count, a.weight + b.weight};
  }

  std::int64_t count = 0;
  double weight = 0;
};

// One thread's part of a histogram. What a rule adds waits in a queue, and is
// put in its bins some hundreds of values at a time.
//
// An entry of the queue is for a block of queries. It has lanes for each axis,
// and then for any weights. A lane is dropped if it is outside the bins on any
// axis. If there is just one, a value is never NaN, and is negative only if it
// is inside the bins.
//
// A tally may have layers, each with its own sums for all the bins. An entry
// then begins with the bits of integers, which tell where each lane's layer
// starts.
class Tally {
 public:
  static constexpr int kCapacity = 80;

  Tally(const BinTables& axes, std::int64_t bins, bool is_weighted,
        bool has_layers = false);
  virtual ~Tally() = default;

  std::size_t axes() const { return axes_.size(); }
  const BinTable& axis(std::size_t index) const { return *axes_[index]; }
  bool is_counting_bin_by_bin() const { return is_counting_bin_by_bin_; }

  // The entries lie side by side in a row for each axis, of kCapacity places.
  // These give the first free place in the first axis's row, and that row's
  // end. The row of layers lies just before it.
  Reals* next() { return &queue_[kCapacity + queued_]; }
  const Reals* queue_end() const { return Row(1); }

  // Takes the entries from `next()` up to `end`, without their idle lanes.
  // Afterwards the queue has room again.
  void Accept(Reals* end, const Mask& active) {
    if (Any(!active)) [[unlikely]] {
      for (Reals* entry = next(); entry != end; ++entry)
        *entry = Select(active, *entry, kInfinity);
    }
    queued_ = static_cast<int>(end - Row(0));
    if (queued_ >= kWorthFlushing) Flush();
  }

  // For each active lane, adds `count` values at once. `values` has one place
  // for each axis, and then one for the weight of them all.
  void AddMany(const Integers& count, const Reals* values, const Mask& active);

  virtual void AddTo(std::span<BinSum> totals) { AddLayerTo(0, totals); }

 protected:
  std::int64_t bins() const { return bins_; }
  std::int64_t flushed_entries() const { return flushed_entries_; }

  // The layers' bins are numbered on, with room between for dropped values.
  std::int64_t StartOf(std::int64_t layer) const {
    return layer * (bins_ + kLanes + 1);
  }
  std::int64_t bytes_per_layer() const;
  void ReserveLayers(std::int64_t layers);
  void AddLayerTo(std::int64_t layer, std::span<BinSum> totals);
  void ClearLayers(std::int64_t layers);

  // Takes what AddMany does, and calls visit(lane, bin, sum) for each lane that
  // is inside the bins.
  void ForEachSum(const Integers& count, const Reals* values,
                  const Mask& active, auto visit) const {
    Mask inside = active;
    for (std::size_t index = 0; index < axes_.size(); ++index) {
      inside = inside && axis(index).index().Contains(values[index]);
    }
    ForEachLane(inside, [&](int lane) {
      std::int64_t bin = 0;
      for (std::size_t index = 0; index < axes_.size(); ++index) {
        bin = bin * axis(index).bins() +
              axis(index).BinOf(GetLane(values[index], lane));
      }
      visit(lane, bin,
            BinSum{GetLane(count, lane),
                   is_weighted_ ? GetLane(values[axes_.size()], lane) : 0});
    });
  }

 private:
  static constexpr int kWorthFlushing = 40;

  // A count and a weight, which one vector instruction adds to.
  using Weighed [[gnu::vector_size(2 * sizeof(double))]] = double;

  const Reals* Row(std::size_t row) const {
    return queue_.data() + (row + 1) * kCapacity;
  }
  const Reals* Layers() const { return queue_.data(); }
  // Where a bin's sums begin. Dropped values go to the bin -1, or to the kLanes
  // bins after the last.
  std::int64_t SlotOf(std::int64_t bin) const { return (bin + 1) * copies_; }
  // Empties the queue into the bins.
  void Flush();
  bool AddBinByBin(int entries);
  void CountBinByBin(int entries, std::int64_t start, std::int64_t lowest,
                     std::int64_t highest);
  void WeighBinByBin(int entries, std::int64_t start, std::int64_t lowest,
                     std::int64_t highest);
  void AddOneByOne(int entries);
  template <class Sum>
  void Scatter(int entries, auto slots_of, std::vector<Sum>& sums,
               auto add) const;

  const BinTables& axes_;
  const std::int64_t bins_;
  const bool is_weighted_;
  const bool has_layers_;
  Buffer<Reals> queue_;
  // The lanes of an entry often share a bin, and each addition would wait for
  // the one before. So a small histogram has several sums side by side for each
  // bin.
  const int copies_;
  int queued_ = 0;
  std::int64_t flushed_entries_ = 0;
  bool is_counting_bin_by_bin_ = false;  // As the last flush was.
  int flushes_before_retry_ = 0;         // Of AddBinByBin.
  std::vector<std::int64_t> counts_;
  std::vector<Weighed>
      weighed_;  // Empty without weights. Its counts add to the others.
};

}  // namespace copse::internal
