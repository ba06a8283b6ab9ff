#pragma once

#include <array>
#include <vector>

#include "copse/trees/lanes.h"

namespace copse::internal {

inline constexpr int kAnyDimensions = 0;

// A `Space`, checked and resolved for the coordinates that a tree stores.
struct Geometry {
  int dimensions = 0;
  std::vector<double> periods;  // Empty if open, else infinite on open axes.
  bool on_sphere = false;
  bool operator==(const Geometry&) const = default;
};

// The one distance formula, for lanes, scalars and boxes.
//
// Every step is a subtraction, minimum, square or sum, in a fixed order.
// Rounding keeps the order of such values, so a bound computed from boxes holds
// for the computed distance of any points in them, to the last bit.
//
// A box is anything with low(axis) and high(axis). Points have kIsPoint set.
template <int kDimensions>
class Metric {
 public:
  explicit Metric(const Geometry& geometry)
      : dimensions_(geometry.dimensions),
        periods_(geometry.periods.empty() ? nullptr : geometry.periods.data()),
        on_sphere_(geometry.on_sphere) {}

  int dimensions() const {
    return kDimensions == kAnyDimensions ? dimensions_ : kDimensions;
  }
  bool on_sphere() const { return on_sphere_; }
  bool is_open() const { return periods_ == nullptr; }

  // A metric that gives the same bits for points in these boxes, and skips the
  // wrapping if no pair of them needs it.
  template <class A, class B>
  Metric Within(const A& a, const B& b) const {
    if (is_open()) return *this;
    for (int axis = 0; axis < dimensions(); ++axis) {
      if (2 * Span(a, b, axis) > periods_[axis]) return *this;
    }
    Metric open = *this;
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

  template <class A, class B>
  auto Squared(const A& a, const B& b) const {
    if (is_open()) {
      return SumOfSquares([&](int axis) { return a.low(axis) - b.low(axis); });
    }
    return SumOfSquares([&](int axis) {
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
    std::array<Reals, kCount> sums;
    if (!is_open()) {
      for (int i = 0; i < kCount; ++i) {
        sums[i] = Squared(block, others[first + i]);
      }
      return sums;
    }
    for (Reals& sum : sums) sum = 0;
    for (int axis = 0; axis < dimensions(); ++axis) {
      const Reals place = block.low(axis);
      for (int i = 0; i < kCount; ++i) {
        const Reals length = place - others[first + i].low(axis);
        sums[i] += length * length;
      }
    }
    return sums;
  }

  template <class A, class B>
  auto MinSquared(const A& a, const B& b) const {
    if (is_open()) {
      return SumOfSquares([&](int axis) { return SignedGap(a, b, axis); });
    }
    return SumOfSquares([&](int axis) {
      return Min(Gap(a, b, axis), periods_[axis] - Span(a, b, axis));
    });
  }

  template <class A, class B>
  auto MaxSquared(const A& a, const B& b) const {
    if (is_open()) {
      return SumOfSquares([&](int axis) { return Span(a, b, axis); });
    }
    return SumOfSquares([&](int axis) {
      return Min(Min(Span(a, b, axis), periods_[axis] - Gap(a, b, axis)),
                 periods_[axis] / 2);
    });
  }

 private:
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

  template <class Along>
  auto SumOfSquares(Along along) const {
    auto sum = along(0);
    sum *= sum;
    for (int axis = 1; axis < dimensions(); ++axis) {
      const auto length = along(axis);
      sum += length * length;
    }
    return sum;
  }

  int dimensions_;
  const double* periods_;
  bool on_sphere_;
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
