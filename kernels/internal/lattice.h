#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>

#include "copse/base/lanes.h"

namespace copse::internal {

// A polynomial is put through so many nodes of an axis, half on each side of a
// point.
inline constexpr int kStencil = kLanes;

// Lagrange's weights of those nodes, for a point that is `offset` steps from
// their middle.
class StencilWeights {
 public:
  StencilWeights() {
    std::array<std::array<double, kStencil>, kStencil> of_power{};
    const auto place = [](int node) { return node - (kStencil - 1) / 2.0; };
    for (int node = 0; node < kStencil; ++node) {
      of_power[0][node] = 1;
      for (int other = 0; other < kStencil; ++other) {
        for (int power = kStencil - 1; power >= 0 && other != node; --power) {
          const double lower = power > 0 ? of_power[power - 1][node] : 0;
          double& coefficient = of_power[power][node];
          coefficient = (lower - place(other) * coefficient) / (node - other);
        }
      }
    }
    for (int power = 0; power < kStencil; ++power)
      coefficients_[power] = Reals::Load(of_power[power].data());
  }

  Reals operator()(double offset) const {
    Reals weights = coefficients_[kStencil - 1];
    for (int power = kStencil - 2; power >= 0; --power)
      weights = MulAdd(weights, offset, coefficients_[power]);
    return weights;
  }

 private:
  std::array<Reals, kStencil> coefficients_;
};

// Values on a box of evenly spaced nodes, with the first axis running fastest.
// A place is measured in steps. Node i is at the place i - (kStencil / 2 - 1),
// so a point's stencil starts at the node whose number is its place's floor.
template <int kAxes>
struct Lattice {
  using Place = Eigen::Array<double, kAxes, 1>;
  using Numbers = Eigen::Array<std::int64_t, kAxes, 1>;

  // With no values yet. No place is negative.
  static Lattice Around(const Place& low, const Place& high) {
    const Numbers first = low.template cast<std::int64_t>();
    return {first, high.template cast<std::int64_t>() - first + kStencil, {}};
  }

  [[gnu::flatten]] void Spread(const StencilWeights& weights,
                               const Place& place, double value) {
    ForEachRow(weights, place, values.data(),
               [=](double* row, const Reals& along, double across) {
                 MulAdd(along * value, across, Reals::Load(row)).Store(row);
               });
  }

  [[gnu::flatten]] double At(const StencilWeights& weights,
                             const Place& place) const {
    // Several sums, so that none waits on the last.
    std::array<Reals, 4> sums = {0, 0, 0, 0};
    int turn = 0;
    ForEachRow(weights, place, values.data(),
               [&](const double* row, const Reals& along, double across) {
                 Reals& sum = sums[turn++ % sums.size()];
                 sum = MulAdd(along * across, Reals::Load(row), sum);
               });
    const auto lanes = (sums[0] + sums[1] + (sums[2] + sums[3])).ToArray();
    return Eigen::Array<double, kLanes, 1>::Map(lanes.data()).sum();
  }

  // The other's box lies within this one's.
  void Add(const Lattice& part) {
    const std::int64_t length = part.sides[0];
    for (std::int64_t row = 0; row * length < part.values.size(); ++row) {
      Numbers node = part.first;
      if constexpr (kAxes > 1) node[1] += row % part.sides[1];
      if constexpr (kAxes > 2) node[2] += row / part.sides[1];
      values.segment(IndexOf(node), length) +=
          part.values.segment(row * length, length);
    }
  }

  Numbers first;  // The numbers of the first node.
  Numbers sides;  // How many nodes there are along each axis.
  Eigen::VectorXd values;

 private:
  std::int64_t IndexOf(const Numbers& node) const {
    std::int64_t index = 0;
    for (int axis = kAxes - 1; axis >= 0; --axis)
      index = index * sides[axis] + node[axis] - first[axis];
    return index;
  }

  // Calls visit(row, along, across) for each row of the point's stencil. A
  // node's weight is its lane of `along`, times `across`.
  void ForEachRow(const StencilWeights& weights, const Place& place, auto* data,
                  auto visit) const {
    const Numbers node = place.template cast<std::int64_t>();
    const auto of_axis = [&](int axis) -> Reals {
      if (axis >= kAxes) return 1;
      return weights(place[axis] - static_cast<double>(node[axis]) - 0.5);
    };
    const Reals along = of_axis(0);
    const auto second = of_axis(1).ToArray();
    const auto third = of_axis(2).ToArray();
    const std::int64_t row = sides[0];
    const std::int64_t plane = row * sides[kAxes > 1 ? 1 : 0];
    data += IndexOf(node);
#pragma GCC unroll 8
    for (int k = 0; k < (kAxes > 2 ? kStencil : 1); ++k, data += plane) {
      const Reals in_plane = along * third[k];
#pragma GCC unroll 8
      for (int j = 0; j < (kAxes > 1 ? kStencil : 1); ++j)
        visit(data + j * row, in_plane, second[j]);
    }
  }
};

}  // namespace copse::internal
