#pragma once

#include <cstdint>

namespace copse::internal {

// A view of points on their way into a tree, in the order of their ids.
struct Rows {
  double at(std::int64_t row, int axis) const {
    return data[row * row_stride + axis * axis_stride];
  }
  std::int64_t id(std::int64_t row) const {
    return ids == nullptr ? first_id + row : ids[row];
  }

  std::int64_t count = 0;
  const double* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t axis_stride = 1;
  std::int64_t first_id = 0;
  const std::int64_t* ids = nullptr;  // Null where they count up by one.
};

// Orders points along an axis with no ties, so duplicates cannot stall a split.
struct SplitKey {
  double value = 0;
  std::int64_t id = 0;

  // Without branches, since the outcome is a coin toss.
  friend bool operator<(const SplitKey& a, const SplitKey& b) {
    return (int{a.value < b.value} | (int{a.value <= b.value} & int{a.id < b.id})) != 0;
  }
};

// Points whose key along `axis` is below `key` go to the first child.
struct Split {
  SplitKey key;
  std::int64_t axis = 0;

  bool GoesLeft(const Rows& rows, std::int64_t row) const {
    return SplitKey{rows.at(row, static_cast<int>(axis)), rows.id(row)} < key;
  }
};

// The axis along which some points, given by `coordinate(i, axis)`, spread most.
template <class Coordinate>
int WidestAxis(std::int64_t count, int dimensions, Coordinate coordinate) {
  int widest = 0;
  double width = 0;
  for (int axis = 0; axis < dimensions && count > 0; ++axis) {
    double low = coordinate(0, axis);
    double high = low;
    for (std::int64_t i = 1; i < count; ++i) {
      const double value = coordinate(i, axis);
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
    if (high - low > width) {
      width = high - low;
      widest = axis;
    }
  }
  return widest;
}

}  // namespace copse::internal
