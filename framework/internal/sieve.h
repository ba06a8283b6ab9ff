#pragma once

#include <cstdint>
#include <limits>

#include "copse/trees/internal/metric.h"
#include "copse/trees/internal/node.h"

// Most points of a leaf are out of reach of a whole block, and most of a
// block's queries have no need of the leaf. So the sieve turns the lanes round:
// it takes only the queries that do, one by one, against references on lanes.
namespace copse::internal {

inline constexpr int kSieveWidth = 32;

// The points of a subtree from one position on.
struct PointRun {
  PointRun(const Subtree& tree, std::int64_t position)
      : first(tree.coordinates + (position - tree.first)),
        axis_stride(tree.axis_stride) {}

  const double* along(int axis) const { return first + axis * axis_stride; }

  const double* first;
  std::int64_t axis_stride;
};

// Sets the bit of each of `count` references whose square from one of `lanes`
// is within that lane's `reach`, in open space. It may set others too.
template <int kDimensions>
std::uint32_t Sieve(PointRun queries, unsigned lanes, const Reals& reach,
                    PointRun references, int count, int dimensions) {
  // Fused sums round otherwise than the metric's, but by less than this.
  constexpr double kSlack = 1 + 0x1p-30;
  constexpr int kRows = kSieveWidth / kLanes;
  if ((lanes & ~(reach == kInfinity).bits()) != lanes) return ~0U;
  const auto starts =
      MulAdd(reach, -kSlack, -std::numeric_limits<double>::min()).ToArray();
  // A row past the end repeats the first.
  std::array<int, kRows> rows;
  std::array<Reals, kRows> least;
  for (int i = 0; i < kRows; ++i) {
    rows[i] = i * kLanes < count ? i * kLanes : 0;
    least[i] = 1;
  }
  if constexpr (kDimensions != kAnyDimensions) dimensions = kDimensions;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    std::array<Reals, kRows> excess;
    for (Reals& sum : excess) sum = starts[lane];
    for (int axis = 0; axis < dimensions; ++axis) {
      const Reals place = queries.along(axis)[lane];
      for (int i = 0; i < kRows; ++i) {
        const Reals length =
            place - Reals::Load(references.along(axis) + rows[i]);
        excess[i] = MulAdd(length, length, excess[i]);
      }
    }
    for (int i = 0; i < kRows; ++i) least[i] = Min(least[i], excess[i]);
  }
  std::uint32_t near = 0;
  for (int i = 0; i < kRows; ++i) near |= (least[i] <= 0).bits() << i * kLanes;
  return near;
}

}  // namespace copse::internal
