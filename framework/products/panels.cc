#include "copse/framework/products/panels.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "copse/base/lanes.h"

namespace copse::internal {
namespace {

// Coordinates are cut off here, which brings no two points further apart. Sums
// of their squares then fit a float.
constexpr double kLargestInFrame = 0x1p50;
// Smaller ones become 0, so that no product is subnormal, which is slow.
constexpr float kSmallestInFrame = 0x1p-40F;
// It is more than those zeros can add to a bound.
constexpr float kAbsoluteError = 0x1p-38F;
constexpr float kNoPoint = std::numeric_limits<float>::infinity();

// A sum of d products errs by d units of rounding, times |x| |y| (Higham,
// "Accuracy and Stability of Numerical Algorithms", section 3.1). The squared
// norms err by as much, and the conversion and the last sums by a few units.
float ShareOfNormLost(int dimensions) {
  return 1.01F * 0x1p-23F * static_cast<float>(dimensions + 16);
}

constexpr hn::CappedTag<float, 16> kPanelTag;
constexpr int kPanelLanes = hn::MaxLanes(kPanelTag);
// With three vectors across, the sums take three quarters of the registers.
constexpr int kVectorsAcross = 3;
constexpr int kRowsAtOnce = kPanelLanes == 16 ? 8 : 4;
// So many of both panels stay in the first-level cache.
constexpr int kAxesAtOnce = 64;

// Adds the products over some axes to a part of the sums. It also fetches
// `axes` cache lines from `ahead` on.
HWY_INLINE void AddProducts(const float* rows, const float* columns, int axes,
                            bool is_first, const float* ahead, float* sums) {
  hn::Vec<decltype(kPanelTag)> held[kRowsAtOnce][kVectorsAcross];
  const auto each = [&](auto step) __attribute__((always_inline)) {
#pragma GCC unroll 8
    for (int row = 0; row < kRowsAtOnce; ++row) {
#pragma GCC unroll 3
      for (int i = 0; i < kVectorsAcross; ++i)
        step(held[row][i], row, i * kPanelLanes);
    }
  };
  if (is_first) {
    each(
        [&](auto& sum, int /*row*/, int /*at*/) { sum = hn::Zero(kPanelTag); });
  } else {
    each([&](auto& sum, int row, int at) {
      sum = hn::Load(kPanelTag, sums + row * kPanelPoints + at);
    });
  }
  for (int axis = 0; axis < axes; ++axis) {
    __builtin_prefetch(ahead);
    each([&](auto& sum, int row, int at) {
      sum = hn::MulAdd(hn::Set(kPanelTag, rows[row]),
                       hn::Load(kPanelTag, columns + at), sum);
    });
    ahead += kCacheLine / sizeof(float);
    rows += kPanelPoints;
    columns += kPanelPoints;
  }
  each([&](auto& sum, int row, int at) {
    hn::Store(sum, kPanelTag, sums + row * kPanelPoints + at);
  });
}

}  // namespace

// Medians, so that an outlier does not move the origin.
ProductFrame::ProductFrame(const Subtree& tree, int dimensions,
                           std::int64_t begin, std::int64_t end)
    : origin_(dimensions) {
  constexpr int kSampled = 15;
  std::array<double, kSampled> sample;
  std::array<double, kSampled> reaches{};
  const auto median = [](std::array<double, kSampled> values) {
    std::ranges::nth_element(values, values.begin() + kSampled / 2);
    return values[kSampled / 2];
  };
  for (int axis = 0; axis < dimensions; ++axis) {
    const double* values = tree.coordinates + axis * tree.axis_stride + begin;
    for (int i = 0; i < kSampled; ++i)
      sample[i] = values[(end - begin) * (2 * i + 1) / (2 * kSampled)];
    origin_[axis] = median(sample);
    for (int i = 0; i < kSampled; ++i)
      reaches[i] = Max(reaches[i], Abs(sample[i] - origin_[axis]));
  }
  const double reach =
      median(reaches) > 0 ? median(reaches) : std::ranges::max(reaches);
  scale_ = reach > 0
               ? std::ldexp(1.0, -std::clamp(std::ilogb(reach), -500, 500))
               : 1;
}

float ProductFrame::LimitOf(double squared) const {
  if (squared < 0) return 0;
  // The computed square is rounded too, and its terms may underflow.
  const double limit =
      (squared + 0x1p-1000) * scale_ * scale_ * (0.5 + 0x1p-20);
  return limit > 0x1p120 ? kNoPoint
                         : static_cast<float>(limit) + kAbsoluteError;
}

// After the axes comes a row of the half squared norms, less their errors.
void Panels::Fill(std::int64_t panel, const ProductFrame& frame, int count,
                  auto values_along) {
  float* to = &values_[panel * stride_];
  std::array<float, kPanelPoints> norms{};
  const double scale = frame.scale();
  for (int axis = 0; axis < frame.dimensions(); ++axis, to += kPanelPoints) {
    const double* const values = values_along(axis);
    const double origin = frame.origin(axis);
    for (int i = 0; i < kPanelPoints; ++i) {
      const auto x = static_cast<float>(
          Min(Max((values[i] - origin) * scale, -kLargestInFrame),
              kLargestInFrame));
      to[i] = std::abs(x) < kSmallestInFrame ? 0 : x;
      norms[i] += to[i] * to[i];
    }
  }
  const float kept = (1 - ShareOfNormLost(frame.dimensions())) / 2;
  for (int i = 0; i < kPanelPoints; ++i)
    to[i] = i < count ? norms[i] * kept - kAbsoluteError : kNoPoint;
}

void Panels::Pack(std::int64_t panel, const ProductFrame& frame,
                  const Subtree& tree, std::int64_t begin, int count) {
  constexpr int kAxesAhead = 8;
  std::array<double, kPanelPoints> padded{};
  Fill(panel, frame, count, [&](int axis) -> const double* {
    const double* values = tree.coordinates + axis * tree.axis_stride + begin;
    if (axis + kAxesAhead < frame.dimensions()) {
      for (int at = 0; at < count + kLanes; at += kLanes)
        __builtin_prefetch(values + kAxesAhead * tree.axis_stride + at);
    }
    if (count == kPanelPoints) return values;
    std::copy_n(values, count, padded.begin());
    return padded.data();
  });
}

void Panels::Pack(std::int64_t panel, const ProductFrame& frame,
                  const Subtree& tree, std::span<const std::int64_t> points) {
  std::array<double, kPanelPoints> gathered{};
  Fill(panel, frame, static_cast<int>(points.size()), [&](int axis) {
    const double* values = tree.coordinates + axis * tree.axis_stride;
    for (std::size_t i = 0; i < points.size(); ++i)
      gathered[i] = values[points[i]];
    return gathered.data();
  });
}

HWY_FLATTEN void PanelBounds::Compute(int dimensions, const float* rows,
                                      int row_count, const float* row_limits,
                                      const float* columns,
                                      const float* column_limits) {
  constexpr int kFloatsAtOnce = kAxesAtOnce * kPanelPoints;
  for (int axis = 0; axis < dimensions; axis += kAxesAtOnce) {
    const int axes = std::min(kAxesAtOnce, dimensions - axis);
    int step = 0;
    for (int at = 0; at < kPanelPoints; at += kVectorsAcross * kPanelLanes) {
      for (int row = 0; row < row_count; row += kRowsAtOnce, ++step) {
        // Six steps fetch the next axes of both panels.
        const float* const ahead = (step % 2 == 0 ? columns : rows) +
                                   axes * kPanelPoints +
                                   step / 2 % 3 * (kFloatsAtOnce / 3);
        AddProducts(rows + row, columns + at, axes, axis == 0, ahead,
                    &bounds[row][at]);
      }
    }
    rows += axes * kPanelPoints;
    columns += axes * kPanelPoints;
  }

  static constexpr std::array<float, kPanelPoints> kNoLimits{};
  if (column_limits == nullptr) column_limits = kNoLimits.data();
  for (int row = 0; row < row_count; ++row) {
    std::uint64_t bits = 0;
    const auto half_norm = hn::Set(kPanelTag, rows[row]);
    const auto row_limit = hn::Set(kPanelTag, row_limits[row]);
#pragma GCC unroll 12
    for (int at = 0; at < kPanelPoints; at += kPanelLanes) {
      const auto bound = hn::Max(half_norm + hn::Load(kPanelTag, columns + at) -
                                     hn::Load(kPanelTag, &bounds[row][at]),
                                 hn::Zero(kPanelTag));
      hn::Store(bound, kPanelTag, &bounds[row][at]);
      std::uint64_t some = 0;
      hn::StoreMaskBits(
          kPanelTag,
          bound < hn::Max(row_limit, hn::LoadU(kPanelTag, column_limits + at)),
          reinterpret_cast<std::uint8_t*>(&some));
      bits |= some << at;
    }
    near[row] = bits;
  }
}

}  // namespace copse::internal
