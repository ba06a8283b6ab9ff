#pragma once

#include <array>
#include <cmath>

#include "copse/framework/run.h"
#include "copse/kernels/internal/expansions.h"
#include "copse/kernels/options.h"

// What gravity's rules share. Missing axes, of up to three, count as zero.
namespace copse::internal {

template <class Value, class Real = std::invoke_result_t<Value, int>>
Triple<Real> Along(const auto& view, Value along) {
  const auto on = [&](int axis) {
    return axis < view.dimensions() ? along(axis) : Real(0);
  };
  return {on(0), on(1), on(2)};
}

auto Between(const auto& from, const auto& to) {
  return Along(from,
               [&](int axis) { return to.middle(axis) - from.middle(axis); });
}

template <class Real>
Real Square(const Triple<Real>& v, double more = -0.0) {
  return MulAdd(v[0], v[0], MulAdd(v[1], v[1], MulAdd(v[2], v[2], more)));
}

inline double Length(const Triple<double>& v) { return std::sqrt(Square(v)); }

double HalfDiagonal(const auto& node) {
  return Length(Along(
      node, [&](int axis) { return (node.high(axis) - node.low(axis)) / 2; }));
}

// A centre is found as an offset from one of its bodies, so that it stays
// exactly on bodies that coincide.
struct MassCentre {
  static MassCentre Of(const auto& leaf) {
    MassCentre all{Along(leaf, [&](int axis) { return leaf[0][axis]; })};
    for (int i = 0; i < leaf.size(); ++i)
      all.gross += std::abs(leaf[i][kWeight]);
    if (all.gross == 0) return all;
    Triple<double> shift{};
    for (int i = 0; i < leaf.size(); ++i) {
      const double share = std::abs(leaf[i][kWeight]) / all.gross;
      const Triple<double> offset = all.From(leaf[i]);
      for (int axis = 0; axis < 3; ++axis) shift[axis] += share * offset[axis];
    }
    for (int axis = 0; axis < 3; ++axis) all.centre[axis] -= shift[axis];
    return all;
  }

  static MassCentre Of(const MassCentre& a, const MassCentre& b) {
    MassCentre all{a.centre, a.gross + b.gross};
    for (int axis = 0; axis < 3 && b.gross > 0; ++axis) {
      all.centre[axis] +=
          (b.centre[axis] - a.centre[axis]) * (b.gross / all.gross);
    }
    return all;
  }

  // The offset from a body to the centre.
  Triple<double> From(const auto& body) const {
    return Along(body, [&](int axis) { return centre[axis] - body[axis]; });
  }

  Triple<double> centre{};
  double gross = 0;  // The mass, with negative masses taken as positive.
};

// The field of single bodies, with Plummer's softening.
struct NewtonLaw {
  // 1 / sqrt(distance^2 + softening^2).
  template <bool kIsRough>
  Reals Inverse(const Triple<Reals>& offset) const {
    const Reals squared = Square(offset, softening * softening);
    return Select(squared > same_place * same_place,
                  kIsRough ? RoughInverseSqrt(squared) : InverseSqrt(squared),
                  0);
  }

  // A square of 0 may also be one that has underflowed.
  auto AreInOnePlace(const auto& softened) const {
    return softened == 0 && (!has_extreme_lengths || same_place > 1e-150);
  }

  template <bool kIsRough>
  void AddLeaf(const auto& query, const auto& leaf, Field& field) const {
    // From copies, the compiler keeps these in registers for the loop.
    const NewtonLaw law = *this;
    Field sums = field;
    const auto offset_to = [&](int i) {
      return Along(query,
                   [&](int axis) { return leaf[i][axis] - query[axis]; });
    };
    if (has_extreme_lengths) [[unlikely]] {
      for (int i = 0; i < leaf.size(); ++i)
        law.AddAtAnyDistance(leaf[i][kWeight], offset_to(i), sums);
    } else {
      for (int i = 0; i < leaf.size(); ++i)
        law.Add<kIsRough>(leaf[i][kWeight], offset_to(i), sums);
    }
    field = sums;
  }

  double softening;
  // Bodies this close, with the softening, do nothing to each other.
  double same_place = 1e-90;
  // Whether the cube of some distance may leave the range of doubles.
  bool has_extreme_lengths = false;

 private:
  template <bool kIsRough>
  void Add(double mass, const Triple<Reals>& offset, Field& field) const {
    const Reals inverse = Inverse<kIsRough>(offset);
    const Reals potential = mass * inverse;
    const Reals pull = potential * (inverse * inverse);
    field[0] += potential;
    for (int axis = 0; axis < 3; ++axis) {
      field[axis + 1] = MulAdd(pull, offset[axis], field[axis + 1]);
    }
  }

  // Slower, as each pair is measured in its own longest length.
  void AddAtAnyDistance(double mass, Triple<Reals> offset, Field& field) const {
    Reals longest = softening;
    for (const Reals& length : offset) longest = Max(longest, Abs(length));
    const Reals factor = Select(longest > same_place, 1 / longest, 0);
    for (Reals& length : offset) length *= factor;
    const Reals soft = softening * factor;
    const Reals inverse = InverseSqrt(Max(Square(offset) + soft * soft, 0.5));
    const Reals potential = mass * factor * inverse;
    field[0] += potential;
    for (int axis = 0; axis < 3; ++axis) {
      field[axis + 1] += potential * inverse * inverse * offset[axis] * factor;
    }
  }
};

}  // namespace copse::internal
