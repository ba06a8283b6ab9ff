#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "copse/base/internal/buffer.h"
#include "copse/trees/internal/node.h"

// Lower bounds on Euclidean distances, from matrix products in single
// precision: |x - y|^2 / 2 = |x|^2 / 2 + |y|^2 / 2 - x . y. A *bound* here is
// that half square, in a frame's unit, less all that rounding may have added.
namespace copse::internal {

// Three vectors of AVX-512, or six of AVX2.
inline constexpr int kPanelPoints = 48;

// An origin and a unit in which single precision serves some points well. Any
// frame gives true bounds, and a poor one only gives loose ones.
class ProductFrame {
 public:
  // For the points from `begin` to below `end`, of which there is at least one.
  ProductFrame(const Subtree& tree, int dimensions, std::int64_t begin,
               std::int64_t end);

  int dimensions() const { return static_cast<int>(origin_.size()); }
  double origin(int axis) const { return origin_[axis]; }
  double scale() const { return scale_; }

  // A pair whose computed square is at most this has a bound below the result.
  float LimitOf(double squared) const;

 private:
  std::vector<double> origin_;
  double scale_;  // A power of two.
};

// Points in single precision, kPanelPoints to a panel, and axis by axis in it.
class Panels {
 public:
  Panels(int dimensions, std::int64_t count)
      : stride_((dimensions + 1) * std::int64_t{kPanelPoints}),
        values_(count * stride_) {}

  // These fill one panel, with some consecutive points or with those listed.
  void Pack(std::int64_t panel, const ProductFrame& frame, const Subtree& tree,
            std::int64_t begin, int count);
  void Pack(std::int64_t panel, const ProductFrame& frame, const Subtree& tree,
            std::span<const std::int64_t> points);

  const float* operator[](std::int64_t panel) const {
    return &values_[panel * stride_];
  }

 private:
  void Fill(std::int64_t panel, const ProductFrame& frame, int count,
            auto values_along);

  std::int64_t stride_;
  Buffer<float> values_;
};

// The bounds between each point of one panel and each of another.
struct PanelBounds {
  // Only the first `row_count` rows are computed. A pair is near if its bound
  // is below its row's limit, or its column's where those are given. A place
  // that has no point is never near.
  void Compute(int dimensions, const float* rows, int row_count,
               const float* row_limits, const float* columns,
               const float* column_limits);

  alignas(kCacheLine) float bounds[kPanelPoints][kPanelPoints];  // 0 or more.
  std::array<std::uint64_t, kPanelPoints> near;  // A bit for each column.
};

}  // namespace copse::internal
