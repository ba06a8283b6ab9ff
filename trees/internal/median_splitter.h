#pragma once

#include <cstdint>

#include "copse/base/internal/buffer.h"
#include "copse/trees/internal/buckets.h"

namespace copse::internal {

// Measures and splits runs of points in place, on vectors. One for each thread.
class MedianSplitter {
 public:
  // For runs of up to `capacity` points.
  MedianSplitter(const PointArrays& points, std::int64_t capacity);

  // Writes the low and high of each axis.
  void Enclose(std::int64_t begin, std::int64_t count, double* box) const;

  // The axis along which most of the points spread most.
  int BroadestAxis(std::int64_t begin, std::int64_t count) const;

  std::int64_t CountBelow(std::int64_t begin, std::int64_t count, int axis,
                          double place) const;

  // Moves the `left` points that are lowest along `axis` to the front. Both
  // sides keep their order, so ties go by id where the run was in that order.
  void Split(std::int64_t begin, std::int64_t count, std::int64_t left,
             int axis);

 private:
  double NthLowest(const double* keys, std::int64_t count, std::int64_t nth);
  void MarkLeft(const double* keys, std::int64_t count, std::int64_t left);
  template <class T>
  void Partition(T* values, std::int64_t count);

  PointArrays points_;
  std::int64_t room_;
  Buffer<double> scratch_;      // Two arrays of `room_`.
  Buffer<std::uint8_t> marks_;  // A vector's lanes that go left, as bits.
  std::uint64_t pivots_ = 0;
};

}  // namespace copse::internal
