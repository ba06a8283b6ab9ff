#pragma once

#include <cstdint>
#include <limits>

#include "copse/trees/internal/metric_space.h"
#include "copse/trees/internal/node.h"

// A quick filter before the base cases of a bounded search. Most points of a
// leaf are out of reach of a whole block, and most of a block's queries have
// pruned the leaf already. So the sieve takes only the remaining queries, one
// by one, and puts the references on the lanes.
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

// A step of the metric, by its quicker form if it has one.
template <class M>
Reals AddRoughly(const M& metric, const Reals& total, const Reals& separation,
                 int axis) {
  if constexpr (requires { metric.RoughAdd(total, separation, axis); }) {
    return metric.RoughAdd(total, separation, axis);
  } else {
    return metric.Add(total, separation, axis);
  }
}

// `Sieve`, for a tree's metric whose power is not 2.
std::uint32_t SieveByPower(double power, int dimensions, PointRun queries,
                           unsigned lanes, const Reals& reach,
                           PointRun references, int count);

// Gives a bit for each of `count` references in open space. The bit is set if
// the reference's squared distance from a query in `lanes` is within that
// query's `reach`. Other bits may be set too.
template <class Space>
std::uint32_t Sieve(const Space& space, PointRun queries, unsigned lanes,
                    const Reals& reach, PointRun references, int count) {
  // Rough squares differ from the exact ones by less than this.
  constexpr double kSlack = 1 + 0x1p-30;
  constexpr int kRows = kSieveWidth / kLanes;
  if ((lanes & ~(reach == kInfinity).bits()) != lanes) return ~0U;
  if constexpr (Space::kHasTreeMetric) {
    if (space.metric().power != 2) {
      return SieveByPower(space.metric().power, space.dimensions(), queries,
                          lanes, reach, references, count);
    }
  }
  const auto limits =
      MulAdd(reach, kSlack, std::numeric_limits<double>::min()).ToArray();
  const auto& metric = space.metric();
  // A row past the end repeats the first.
  std::array<int, kRows> rows;
  std::array<Mask, kRows> is_far;
  for (int i = 0; i < kRows; ++i) {
    rows[i] = i * kLanes < count ? i * kLanes : 0;
    is_far[i] = true;
  }
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const auto separation = [&](int axis, int i) {
      return Space::SeparationOf(queries.along(axis)[lane] -
                                 Reals::Load(references.along(axis) + rows[i]));
    };
    std::array<Reals, kRows> totals;
    for (int i = 0; i < kRows; ++i) {
      totals[i] = metric.Add(Reals(Space::kEmptyTotal), separation(0, i), 0);
    }
    for (int axis = 1; axis < space.dimensions(); ++axis) {
      for (int i = 0; i < kRows; ++i) {
        totals[i] = AddRoughly(metric, totals[i], separation(axis, i), axis);
      }
    }
    for (int i = 0; i < kRows; ++i) {
      is_far[i] = is_far[i] && metric.Squared(totals[i]) > limits[lane];
    }
  }
  std::uint32_t far = 0;
  for (int i = 0; i < kRows; ++i) far |= is_far[i].bits() << i * kLanes;
  return ~far;
}

}  // namespace copse::internal
