#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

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

// One thread's part of a histogram. It takes values a leaf's worth at a time.
class Tally {
 public:
  static constexpr int kBatch = 32;

  // What a rule has added for one block. Each axis has kBatch places in
  // `values`, and the weights, if any, come after the axes. No value of an
  // active lane is NaN.
  struct Batch {
    const Reals* values;
    int size;
    Mask active;
    // Of the first axis.
    Reals least;
    Reals most;
  };

  Tally(const BinTables& axes, std::int64_t bins, bool is_weighted);

  void Add(const Batch& batch);
  // For each active lane, adds `count` values at once. `values` has one place
  // for each axis, and then one for the weight of them all.
  void AddMany(const Integers& count, const Reals* values, const Mask& active);

  void AddTo(std::span<BinSum> totals) const;

 private:
  void CountByEdge(const Batch& batch, int lowest, int highest);
  void WeighByBin(const Batch& batch, int lowest, int highest);
  template <bool kWeighted>
  void Scatter(const Batch& batch);
  template <bool kWeighted>
  void ScatterOnAxes(const Batch& batch);

  const BinTables& axes_;
  const bool is_weighted_;
  // Values that follow each other often share a bin, and each addition would
  // wait for the last. So they take turns among several copies of a small
  // histogram.
  const std::int64_t bins_;
  const int copies_;
  std::vector<BinSum> sums_;
};

}  // namespace copse::internal
