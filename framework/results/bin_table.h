#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "copse/base/lanes.h"

namespace copse::internal {

// Over all of a histogram's axes.
inline constexpr std::int64_t kMaxHistogramBins = 10'000'000;

// Finds the bin of a value in constant time, and exactly.
//
// The top bits of the value choose a cell of a table. Cells are so narrow that
// each has at most one edge, and one comparison with that edge decides. FCFC
// also looks its bins up in a table (Zhao, A&A 672, A83, 2023).
class BinTable {
 public:
  // The edges do not fall.
  explicit BinTable(std::vector<double> edges);

  const std::vector<double>& edges() const { return edges_; }
  int bins() const { return static_cast<int>(edges_.size()) - 1; }

  template <class Real>
  auto Contains(const Real& value) const {
    return value >= first_edge_ && value < last_edge_;
  }

  auto Excludes(const auto& least, const auto& most) const {
    return least >= last_edge_ || most < first_edge_;
  }

  bool InOneBin(double least, double most) const {
    return Contains(least) && most < edges_[BinOf(least) + 1];
  }
  // It tries only the bin of the lowest lane.
  Mask InOneBin(const Reals& least, const Reals& most) const {
    const double lowest = LowestLane(least);
    if (!Contains(lowest)) return false;
    const int bin = BinOf(lowest);
    return least >= edges_[bin] && most < edges_[bin + 1];
  }

  // A value that is not NaN gets -1 if it is below the bins, and bins() above
  // them.
  int BinOf(double value) const {
    return is_crowded_ ? Search(value, CellOf(value))
                       : LookUp(value, CellOf(value));
  }

  // BinOf in two steps, of which the first runs on lanes. The second is
  // `LookUp`, unless the edges were too crowded to get a cell each.
  template <class Real>
  Common<decltype(BitsOf(Real()))> CellOf(const Real& value) const {
    return ShiftRight(BitsOf(Min(Max(value - origin_, least_), most_)),
                      shift_) -
           first_cell_;
  }
  bool is_crowded() const { return is_crowded_; }
  int LookUp(double value, std::int64_t cell) const {
    return cells_[cell].bin + (value >= cells_[cell].edge ? 1 : 0);
  }
  int Search(double value, std::int64_t cell) const {
    const auto first = edges_.begin() + 1;
    return static_cast<int>(std::upper_bound(first + cells_[cell].bin,
                                             first + cells_[cell + 1].bin,
                                             value) -
                            first);
  }

 private:
  struct Cell {
    double edge;  // NaN if it has none.
    int bin;      // Of the values below that edge.
  };

  bool HasTwoEdgesInACell() const;

  std::vector<double> edges_;
  double first_edge_;
  double last_edge_;
  // Cells cover the values that are from `least_` to `most_` above the origin.
  double origin_ = 0;
  double least_ = 1;
  double most_ = 1;
  int shift_ = 0;
  std::int64_t first_cell_ = 0;
  bool is_crowded_ = false;
  std::vector<Cell> cells_;
};

}  // namespace copse::internal
