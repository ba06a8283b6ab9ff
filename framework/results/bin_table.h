#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "copse/base/lanes.h"

namespace copse::internal {

// Over all of a histogram's axes.
inline constexpr std::int64_t kMaxHistogramBins = 10'000'000;

// Finds the bin of a value in constant time, and exactly. Like FCFC (Zhao et
// al. 2020), it uses a table.
//
// A value's key is an integer that rises with it: in the main, its own bits.
// The top bits of the key choose a cell of the table, and cells are so narrow
// that each has at most one edge. A cell holds the number that, added to a key,
// leaves in those top bits how many edges the key has reached. The addition
// carries exactly when it has reached the cell's own edge.
class BinTable {
 public:
  // What a search reads. A loop takes a copy, which can stay in registers.
  struct Index {
    template <class Real>
    auto Contains(const Real& value) const {
      return value >= first_edge && value < last_edge;
    }

    template <class Real>
    auto KeyOf(const Real& value) const {
      return BitsOf(Min(Max(value - origin, least), most));
    }

    // For a value inside the bins, it gives the number of edges at or below it,
    // or more unless `is_exact`. Any other value is safe to ask about.
    template <class Real>
    auto EdgesReached(const Real& value) const {
      const auto key = KeyOf(value);
      const auto cell = ShiftRightUnsigned(key, shift) - first_cell;
      return ShiftRightUnsigned(key + LookUp(cells, cell), shift);
    }

    // The value's bin, or a higher one unless `is_exact`.
    auto Guess(const auto& value) const { return EdgesReached(value) - 1; }

    double first_edge;
    double last_edge;
    // Keys tell apart the values that are from `least` to `most` above the
    // origin.
    double origin = 0;
    double least = 1;
    double most = 1;
    int shift = 0;
    std::int64_t first_cell = 0;
    const std::int64_t* cells = nullptr;
    // False if some edges are too close to get a cell each, or if keys are
    // rounded.
    bool is_exact = false;
  };

  // Of edges that are evenly spaced, or whose roots or binary logarithms are.
  // With x as that function of a value, its place is x * scale - offset. Edge i
  // has the place i to within `error`, even as `SearchAxis` computes it.
  struct Spacing {
    enum Kind { kValues, kRoots, kLogarithms } kind;
    double scale;
    double offset;
    double error;
  };

  // The edges do not fall.
  explicit BinTable(std::vector<double> edges);
  BinTable(const BinTable&) = delete;
  BinTable& operator=(const BinTable&) = delete;

  const std::vector<double>& edges() const { return edges_; }
  int bins() const { return static_cast<int>(edges_.size()) - 1; }
  const Index& index() const { return index_; }
  const std::optional<Spacing>& spacing() const { return spacing_; }

  // A value gets -1 if it is below the bins, and bins() if it is above them or
  // is NaN.
  std::int64_t BinOf(double value) const {
    if (!index_.Contains(value)) return value < index_.first_edge ? -1 : bins();
    const std::int64_t guess = index_.Guess(value);
    if (value >= edges_[guess]) [[likely]] {
      return guess;
    }
    return std::upper_bound(edges_.begin(), edges_.begin() + guess, value) -
           edges_.begin() - 1;
  }

  auto Excludes(const auto& least, const auto& most) const {
    return least >= index_.last_edge || most < index_.first_edge;
  }

  bool InOneBin(double least, double most) const {
    return index_.Contains(least) && most < edges_[BinOf(least) + 1];
  }
  // It tries only one bin, which is that of the first lane or near it.
  Mask InOneBin(const Reals& least, const Reals& most) const {
    const std::int64_t bin =
        Min(Max(index_.Guess(GetLane(least, 0)), 0), bins() - 1);
    return least >= edges_[bin] && most < edges_[bin + 1];
  }

 private:
  std::optional<Spacing> EvenSpacing(Spacing::Kind kind) const;
  void ChooseKeys();
  void ChooseCellWidth();
  bool HasTwoEdgesInACell() const;
  std::int64_t CellCount() const;

  std::vector<double> edges_;
  std::vector<std::int64_t> cells_;
  Index index_;
  std::optional<Spacing> spacing_;
};

}  // namespace copse::internal
