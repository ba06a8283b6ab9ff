#pragma once

#include <array>
#include <vector>

#include "copse/trees/internal/tree_metric.h"

namespace copse::internal {

inline constexpr int kAnyDimensions = 0;

// A `Space`, checked and resolved for the coordinates that a tree stores.
struct Geometry {
  int dimensions = 0;
  std::vector<double> periods;  // Empty if open, else infinite on open axes.
  bool on_sphere = false;
  TreeMetric metric{};
  std::vector<double> means{};  // Empty unless the space has scales.
  std::vector<double> deviations{};
  bool operator==(const Geometry&) const = default;
};

// Measures between points and boxes, on lanes or as plain numbers.
//
// Every step is a subtraction, a minimum or a step of the metric, in a fixed
// order. Rounding keeps the order of such values, so a bound that is computed
// from two boxes holds for any points in them, to the last bit.
//
// A box is anything with low(axis) and high(axis). Points have kIsPoint set.
template <int kDimensionsOfSpace, Metric M = Euclidean>
class MetricSpace {
 public:
  static constexpr int kDimensions = kDimensionsOfSpace;
  using MetricType = M;
  static constexpr bool kHasTreeMetric = std::is_same_v<M, TreeMetric>;

  // The total before the first axis. The compiler drops an addition of this
  // zero, which it may not do for the positive one.
  static constexpr double kEmptyTotal = -0.0;

  explicit MetricSpace(const Geometry& geometry, const M& metric = {})
      : dimensions_(geometry.dimensions),
        periods_(geometry.periods.empty() ? nullptr : geometry.periods.data()),
        on_sphere_(geometry.on_sphere),
        metric_(metric) {}

  int dimensions() const {
    return kDimensions == kAnyDimensions ? dimensions_ : kDimensions;
  }
  bool on_sphere() const { return on_sphere_; }
  // Open space has no periodic sides.
  bool is_open() const { return periods_ == nullptr; }
  const double* periods() const { return periods_; }
  const M& metric() const { return metric_; }

  // A space that gives the same bits for points in these boxes. It skips the
  // wrapping if no pair of them needs it.
  template <class A, class B>
  MetricSpace Within(const A& a, const B& b) const {
    if (is_open()) return *this;
    for (int axis = 0; axis < dimensions(); ++axis) {
      if (2 * Span(a, b, axis) > periods_[axis]) return *this;
    }
    MetricSpace open = *this;
    open.periods_ = nullptr;
    return open;
  }

  // `to` minus `from` along one axis, at the nearest image.
  template <class From, class To>
  auto Offset(const From& from, const To& to, int axis) const {
    const auto offset = to - from;
    if (is_open()) return offset;
    const double period = periods_[axis];
    return Select(2 * offset > period, offset - period,
                  Select(2 * offset < -period, offset + period, offset));
  }

  // The least and the greatest `Offset` from a point of `a` to a point of `b`.
  template <class A, class B>
  auto OffsetRange(const A& a, const B& b, int axis) const {
    std::array range = {Offset(a.high(axis), b.low(axis), axis),
                        Offset(a.low(axis), b.high(axis), axis)};
    if (is_open()) return range;
    // If the nearest image changes within the range, offsets reach both ends.
    const double period = periods_[axis];
    const auto least = 2 * (b.low(axis) - a.high(axis));
    const auto most = 2 * (b.high(axis) - a.low(axis));
    const auto wraps = (least <= period && most > period) ||
                       (least < -period && most >= -period);
    return std::array{Select(wraps, -period / 2, range[0]),
                      Select(wraps, period / 2, range[1])};
  }

  // The least and the greatest absolute value of those offsets.
  template <class A, class B>
  auto MinSeparation(const A& a, const B& b, int axis) const {
    if (is_open()) return Gap(a, b, axis);
    return Min(Gap(a, b, axis), periods_[axis] - Span(a, b, axis));
  }
  template <class A, class B>
  auto MaxSeparation(const A& a, const B& b, int axis) const {
    if (is_open()) return Span(a, b, axis);
    return Min(Min(Span(a, b, axis), periods_[axis] - Gap(a, b, axis)),
               periods_[axis] / 2);
  }

  template <class A, class B>
  auto Squared(const A& a, const B& b) const {
    if (is_open()) {
      return SquaredOf(
          [&](int axis) { return SeparationOf(a.low(axis) - b.low(axis)); });
    }
    return SquaredOf([&](int axis) {
      const auto direct = Abs(a.low(axis) - b.low(axis));
      return Min(direct, periods_[axis] - direct);
    });
  }

  // Squared, from a block to each of the points `others[first]` and on. A sum
  // over many axes waits on each addition, and several sums hide that.
  template <int kCount, class Block, class Points>
  std::array<Reals, kCount> SquaredToEach(const Block& block,
                                          const Points& others,
                                          int first) const {
    std::array<Reals, kCount> totals;
    if (!is_open() || HasOtherPower()) {
      for (int i = 0; i < kCount; ++i) {
        totals[i] = Squared(block, others[first + i]);
      }
      return totals;
    }
    for (Reals& total : totals) total = kEmptyTotal;
    for (int axis = 0; axis < dimensions(); ++axis) {
      const Reals place = block.low(axis);
      for (int i = 0; i < kCount; ++i) {
        totals[i] = metric_.Add(
            totals[i], SeparationOf(place - others[first + i].low(axis)), axis);
      }
    }
    for (Reals& total : totals) total = metric_.Squared(total);
    return totals;
  }

  template <class A, class B>
  auto MinSquared(const A& a, const B& b) const {
    const auto gap = [&](int axis) {
      return SeparationOf(SignedGap(a, b, axis));
    };
    const auto wrapped = [&](int axis) { return MinSeparation(a, b, axis); };
    return Widened(is_open() ? SquaredOf(gap) : SquaredOf(wrapped), -1, a, b);
  }

  template <class A, class B>
  auto MaxSquared(const A& a, const B& b) const {
    const auto span = [&](int axis) { return Span(a, b, axis); };
    const auto wrapped = [&](int axis) { return MaxSeparation(a, b, axis); };
    return Widened(is_open() ? SquaredOf(span) : SquaredOf(wrapped), 1, a, b);
  }

  // What the metric takes for an offset in open space.
  template <class Real>
  static Real SeparationOf(const Real& offset) {
    if constexpr (std::is_same_v<M, Euclidean> || kHasTreeMetric) {
      return offset;  // The square drops the sign.
    } else {
      return Abs(offset);
    }
  }

 private:
  bool HasOtherPower() const {
    if constexpr (kHasTreeMetric) return metric_.power != 2;
    return false;
  }

  // Makes room in a bound for the rounding of Minkowski's powers. Between two
  // single places it stays exact, so that ties among duplicates still prune.
  template <class Real, class A, class B>
  Real Widened(const Real& bound, int sign, const A& a, const B& b) const {
    if constexpr (kHasTreeMetric) {
      if (HasOtherPower() && metric_.is_minkowski() &&
          !(IsOnePlace(a) && IsOnePlace(b))) [[unlikely]] {
        return bound * (1 + sign * 2 * TreeMetric::kMinkowskiError);
      }
    }
    return bound;
  }

  template <class Box>
  bool IsOnePlace(const Box& box) const {
    if constexpr (!Box::kIsPoint) {
      for (int axis = 0; axis < dimensions(); ++axis) {
        if (box.low(axis) != box.high(axis)) return false;
      }
    }
    return true;
  }

  template <class A, class B>
  static auto SignedGap(const A& a, const B& b, int axis) {
    // The point of `b` nearest to `a`, less the point of `a` nearest to that.
    const auto near = Min(Max(a.low(axis), b.low(axis)), b.high(axis));
    if constexpr (A::kIsPoint) {
      return near - a.low(axis);
    } else {
      return near - Min(Max(near, a.low(axis)), a.high(axis));
    }
  }

  template <class A, class B>
  static auto Gap(const A& a, const B& b, int axis) {
    return Abs(SignedGap(a, b, axis));
  }

  template <class A, class B>
  static auto Span(const A& a, const B& b, int axis) {
    return Max(a.high(axis) - b.low(axis), b.high(axis) - a.low(axis));
  }

  template <class Separation>
  auto SquaredOf(Separation separation) const {
    using Real = decltype(separation(0));
    if constexpr (kHasTreeMetric) {
      if (HasOtherPower())
        return metric_.SquaredByPower(dimensions(), separation);
    }
    auto total = metric_.Add(Real(kEmptyTotal), separation(0), 0);
    for (int axis = 1; axis < dimensions(); ++axis) {
      total = metric_.Add(total, separation(axis), axis);
    }
    return metric_.Squared(total);
  }

  int dimensions_;
  const double* periods_;
  bool on_sphere_;
  [[no_unique_address]] M metric_;
};

// Coordinates that lie `stride` apart.
struct StridedPoint {
  static constexpr bool kIsPoint = true;
  double low(int axis) const { return at[axis * stride]; }
  double high(int axis) const { return low(axis); }

  const double* at;
  std::int64_t stride = 1;
};

}  // namespace copse::internal
