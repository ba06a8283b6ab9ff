#pragma once

#include <array>
#include <cmath>

#include "copse/framework/run.h"
#include "copse/kernels/internal/expansions.h"
#include "copse/kernels/options.h"

namespace copse::internal {

// A fast multipole method, after Dehnen, "A Hierarchical O(N) Force Calculation
// Algorithm" (2002). Multipoles are about the centre of mass, and locals about
// the middle of the box. Missing axes, of up to three, count as zero.
struct GravityRule {
  // The sum of mass / distance, and then its gradient: the acceleration.
  using Result = std::array<double, 4>;
  using ReferenceColumns = Columns<kWeight>;
  static constexpr bool kSelfContained = true;

  struct ReferenceStat {
    Eigen::Vector3d centre = Eigen::Vector3d::Zero();
    double radius = 0;
    double gross_mass = 0;  // With negative masses taken as positive.
    Multipoles multipoles = Multipoles::Zero();
  };

  struct Postponed {
    Locals locals = Locals::Zero();
    // Without any, a node may be so large that the powers of its size overflow.
    bool has_terms = false;
  };

  double softening;
  double theta;
  // Bodies this close, with the softening, do nothing to each other.
  double same_place = 1e-90;
  // Whether the cube of some distance may leave the range of doubles.
  bool has_extreme_lengths = false;

  void LeafStat(const auto& leaf, ReferenceStat& stat) const {
    const auto place = [&](int i) { return ToVector(Corner(leaf[i])); };
    stat.centre = place(0);
    for (int i = 0; i < leaf.size(); ++i) {
      Weigh(place(i), std::abs(leaf[i][kWeight]), stat);
    }
    for (int i = 0; i < leaf.size(); ++i) {
      stat.radius = Max(stat.radius, (stat.centre - place(i)).norm());
      MassToMultipoles(leaf[i][kWeight], ToTriple(stat.centre - place(i)),
                       stat.multipoles);
    }
  }

  void MergeStats(const auto& node, const auto& left, const auto& right,
                  ReferenceStat& stat) const {
    const std::array parts = {&left.stat(), &right.stat()};
    stat.centre = parts[0]->centre;
    for (const auto* part : parts) Weigh(part->centre, part->gross_mass, stat);
    for (const auto* part : parts) {
      const Eigen::Vector3d offset = stat.centre - part->centre;
      stat.radius = Max(stat.radius, offset.norm() + part->radius);
      ShiftMultipoles(part->multipoles, ToTriple(offset), stat.multipoles);
    }
    const auto to_corner = Along(node, [&](int axis) {
      return Max(stat.centre[axis] - node.low(axis),
                 node.high(axis) - stat.centre[axis]);
    });
    stat.radius = Min(stat.radius, std::sqrt(Square(to_corner)));
  }

  auto Score(const auto& query, const auto& reference) const {
    double reach = reference.stat().radius;
    if constexpr (!OnLanes<decltype(query)>) {
      reach += std::sqrt(Square(Along(query, [&](int axis) {
        return (query.high(axis) - query.low(axis)) / 2;
      })));
    }
    const auto squared = Square(FromCentre(query, reference));
    const auto softened = squared + softening * softening;
    // Beyond these, the series' powers would leave the range of doubles.
    const auto in_range = softened > 1e-50 && softened < 1e50;
    // A square of 0 may also be one that has underflowed.
    const auto coincide =
        softened == 0 && (!has_extreme_lengths || same_place > 1e-150);
    return SummarizeIf(reach * reach <= theta * theta * squared &&
                       (in_range || coincide));
  }

  void SummarizeNodes(const auto& query, const auto& reference,
                      Postponed& postponed) const {
    const auto offset = FromCentre(query, reference);
    MultipolesToLocals(reference.stat().multipoles, offset, Inverse(offset),
                       postponed.locals);
    postponed.has_terms = true;
  }

  void Summarize(const auto& query, const auto& reference, Field& field) const {
    const auto offset = FromCentre(query, reference);
    MultipolesToField(reference.stat().multipoles, offset, Inverse(offset),
                      field);
  }

  void PushDown(const auto& parent, const Postponed& from, const auto& child,
                Postponed& to) const {
    if (!from.has_terms) return;
    ShiftLocals(from.locals, Between(parent, child), to.locals);
    to.has_terms = true;
  }

  void Apply(const auto& leaf, const Postponed& postponed, const auto& query,
             Field& field) const {
    if (!postponed.has_terms) return;
    LocalsToField(postponed.locals, Between(leaf, query), field);
  }

  void LeafCase(const auto& query, const auto& leaf, Field& field) const {
    // From a copy, the compiler takes the rule's numbers once for the loop.
    const GravityRule rule = *this;
    const auto offset_to = [&](int i) {
      return Along(query,
                   [&](int axis) { return leaf[i][axis] - query[axis]; });
    };
    if (has_extreme_lengths) [[unlikely]] {
      for (int i = 0; i < leaf.size(); ++i)
        rule.AddAtAnyDistance(leaf[i][kWeight], offset_to(i), field);
    } else {
      for (int i = 0; i < leaf.size(); ++i)
        rule.Add(leaf[i][kWeight], offset_to(i), field);
    }
  }

 private:
  template <class Value, class Real = std::invoke_result_t<Value, int>>
  static Triple<Real> Along(const auto& view, Value along) {
    const auto on = [&](int axis) {
      return axis < view.dimensions() ? along(axis) : Real(0);
    };
    return {on(0), on(1), on(2)};
  }

  static auto Corner(const auto& point) {
    return Along(point, [&](int axis) { return point[axis]; });
  }

  static auto Between(const auto& from, const auto& to) {
    return Along(from,
                 [&](int axis) { return to.middle(axis) - from.middle(axis); });
  }

  static auto FromCentre(const auto& query, const auto& reference) {
    return Along(query, [&](int axis) {
      return query.middle(axis) - reference.stat().centre[axis];
    });
  }

  template <class Real>
  static Real Square(const Triple<Real>& v, double more = 0) {
    return MulAdd(v[0], v[0], MulAdd(v[1], v[1], MulAdd(v[2], v[2], more)));
  }

  template <class Real>
  Real Inverse(const Triple<Real>& offset) const {
    const Real squared = Square(offset, softening * softening);
    return Select(squared > same_place * same_place, InverseSqrt(squared), 0);
  }

  void Add(double mass, const Triple<Reals>& offset, Field& field) const {
    const Reals inverse = Inverse(offset);
    const Reals potential = mass * inverse;
    const Reals pull = potential * inverse * inverse;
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

  static Eigen::Vector3d ToVector(const Triple<double>& v) {
    return {v[0], v[1], v[2]};
  }
  static Triple<double> ToTriple(const Eigen::Vector3d& v) {
    return {v[0], v[1], v[2]};
  }

  // A running mean, which stays exactly on bodies that coincide.
  static void Weigh(const Eigen::Vector3d& place, double mass,
                    ReferenceStat& stat) {
    if (mass == 0) return;
    stat.gross_mass += mass;
    stat.centre += (place - stat.centre) * (mass / stat.gross_mass);
  }
};

}  // namespace copse::internal
