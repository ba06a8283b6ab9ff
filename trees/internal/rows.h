#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "copse/base/lanes.h"
#include "copse/comm/internal/row_transfer.h"

namespace copse::internal {

// A view of points on their way into a tree.
struct Rows {
  double at(std::int64_t row, int axis) const {
    return data[row * row_stride + axis * axis_stride];
  }
  std::int64_t id(std::int64_t row) const {
    return ids == nullptr ? first_id + row : ids[row];
  }
  double weight(std::int64_t row) const {
    return weights == nullptr ? 1 : weights[row];
  }
  std::int64_t cargo_at(std::int64_t row, int word) const {
    return cargo[word][first_of_cargo + row];
  }

  Rows Part(std::int64_t begin, std::int64_t end) const {
    return {end - begin,
            data + begin * row_stride,
            row_stride,
            axis_stride,
            first_id + begin,
            ids == nullptr ? nullptr : ids + begin,
            weights == nullptr ? nullptr : weights + begin,
            cargo,
            first_of_cargo + begin};
  }

  std::int64_t count = 0;
  const double* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t axis_stride = 1;
  std::int64_t first_id = 0;
  const std::int64_t* ids = nullptr;  // Null where they count up by one.
  const double* weights = nullptr;    // For the balance. Null where all are 1.
  // For each word of the points' columns, an array of it.
  const std::int64_t* const* cargo = nullptr;
  std::int64_t first_of_cargo = 0;
};

// Several such views, end to end.
class Pieces {
 public:
  Pieces() = default;
  explicit Pieces(const Rows& rows) { Add(rows); }

  void Add(const Rows& rows) {
    if (rows.count == 0) return;
    pieces_.push_back(rows);
    offsets_.push_back(count() + rows.count);
  }

  std::int64_t count() const { return offsets_.back(); }

  // A view of one point.
  Rows Row(std::int64_t row) const {
    const int piece = PieceOf(row);
    return pieces_[piece].Part(row - offsets_[piece],
                               row - offsets_[piece] + 1);
  }

  // Calls visit(rows, the number of their first) for the part of each piece
  // that lies in the range.
  template <class Visit>
  void ForEachRun(std::int64_t begin, std::int64_t end, Visit visit) const {
    for (int i = begin < end ? PieceOf(begin) : 0; begin < end; ++i) {
      const std::int64_t stop = std::min(end, offsets_[i + 1]);
      visit(pieces_[i].Part(begin - offsets_[i], stop - offsets_[i]), begin);
      begin = stop;
    }
  }

 private:
  int PieceOf(std::int64_t row) const {
    return pieces_.size() == 1 ? 0 : RowShares{offsets_}.HolderOf(row);
  }

  std::vector<Rows> pieces_;
  std::vector<std::int64_t> offsets_ = {0};
};

// Calls run(dimensions), with a constant for the usual ones so that loops
// unroll.
template <class Run>
void WithDimensions(int dimensions, Run run) {
  if (dimensions == 2) return run(std::integral_constant<int, 2>());
  if (dimensions == 3) return run(std::integral_constant<int, 3>());
  run(dimensions);
}

// A number with a point's id, which breaks ties. So duplicates can neither
// stall a split nor change the order of neighbours.
struct ValueAndId {
  double value = 0;
  std::int64_t id = 0;

  // Without branches, since the outcome is a coin toss.
  friend bool operator<(const ValueAndId& a, const ValueAndId& b) {
    return (int{a.value < b.value} |
            (int{a.value <= b.value} & int{a.id < b.id})) != 0;
  }
};

// The first axis with the highest measure.
template <class Measure>
int ArgMax(int dimensions, Measure measure) {
  int best = 0;
  double highest = 0;
  for (int axis = 0; axis < dimensions; ++axis) {
    const double value = measure(axis);
    best = value > highest ? axis : best;
    highest = std::max(highest, value);
  }
  return best;
}

// Summed over pairs of points, a measure of an axis that outliers cannot sway,
// as they do the side of a box. Tables of many columns are full of them.
template <class Real>
Real Breadth(const Real& a, const Real& b) {
  return Sqrt(Abs(a - b));
}

// Up to here, a box's longest side is as good a guide, and costs nothing.
inline constexpr int kMostDimensionsByBox = 3;

// How many of `count` points go left, given how many lie below the middle of
// their box. Halves are best, but in a tail they would leave long thin boxes
// that reach from the outskirts to the core, and are near everything.
inline std::int64_t CountToGoLeft(std::int64_t count,
                                  std::int64_t below_middle) {
  if (4 * below_middle >= count && 4 * below_middle <= 3 * count)
    return count / 2;
  if (below_middle == 0) return count / 2;  // They coincide.
  return std::clamp(below_middle, count / 8, count - count / 8);
}

// The axis along which to split some points, given by `coordinate(i, axis)`.
template <class Coordinate>
int SplitAxis(std::int64_t count, int dimensions, Coordinate coordinate) {
  return ArgMax(dimensions, [&](int axis) {
    double low = coordinate(0, axis);
    double high = low;
    double breadth = 0;
    for (std::int64_t i = 1; i < count; ++i) {
      const double value = coordinate(i, axis);
      low = Min(low, value);
      high = Max(high, value);
      if (dimensions > kMostDimensionsByBox)
        breadth += Breadth(value, coordinate(i / 2, axis));
    }
    return dimensions > kMostDimensionsByBox ? breadth : high - low;
  });
}

}  // namespace copse::internal
