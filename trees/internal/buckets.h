#pragma once

#include <cstdint>
#include <vector>

#include "copse/base/internal/workers.h"
#include "copse/trees/internal/rows.h"

namespace copse::internal {

// A rank's points, one array an axis.
struct PointArrays {
  double* along(int axis) const { return coordinates + axis * axis_stride; }

  int dimensions = 0;
  double* coordinates = nullptr;
  std::int64_t axis_stride = 0;
  std::int64_t* ids = nullptr;
};

// Makes the first `levels` levels of splits from one sample, and copies each
// point straight to its bucket in `out`, keeping their order within each.
// Returns where each of the 2^levels buckets starts, and last the total. None
// is empty, given at least `kSamplesPerBucket` points a bucket. The first
// `halved_levels` are cut exactly in half, which is slow.
std::vector<std::int64_t> ScatterToBuckets(const Pieces& points, int levels,
                                           int halved_levels,
                                           const PointArrays& out,
                                           Workers& workers);

inline constexpr int kSamplesPerBucket = 32;
inline constexpr int kMaxBucketLevels = 11;

}  // namespace copse::internal
