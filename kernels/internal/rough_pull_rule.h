#pragma once

#include <cmath>

#include "copse/kernels/internal/newton_law.h"

namespace copse::internal {

// Estimates the size of each body's acceleration, at a small part of the cost
// of finding it. Cells are taken as point masses, and no single body is looked
// at. Where the pulls nearly cancel, a share of their sizes' sum stands in.
struct RoughPullRule {
  using Result = double;
  using ReferenceColumns = Columns<kWeight>;
  using QueryColumns = ReferenceColumns;
  static constexpr bool kSelfContained = true;

  struct ReferenceStat {
    MassCentre mass;
    double net_mass = 0;
    double radius = 0;
    bool is_small = true;  // Then it is never opened.
  };
  using QueryStat = ReferenceStat;

  struct Postponed {
    Triple<double> pull{};
    double sizes = 0;
  };

  double softening;
  double factor;  // By which the estimates are multiplied.
  bool self_pairs = true;

  void LeafStat(const auto& leaf, ReferenceStat& stat) const {
    stat = {MassCentre::Of(leaf), 0, HalfDiagonal(leaf)};
    for (int i = 0; i < leaf.size(); ++i) stat.net_mass += leaf[i][kWeight];
  }

  void MergeStats(const auto& node, const auto& left, const auto& right,
                  ReferenceStat& stat) const {
    const ReferenceStat& a = left.stat();
    const ReferenceStat& b = right.stat();
    stat = {MassCentre::Of(a.mass, b.mass), a.net_mass + b.net_mass,
            HalfDiagonal(node), node.size() <= kFewBodies};
  }

  auto Score(const auto& query, const auto& reference) const {
    if constexpr (OnLanes<decltype(query)>) {
      return SummarizeIf(Mask(true));
    } else {
      const ReferenceStat& a = query.stat();
      const ReferenceStat& b = reference.stat();
      const double far = (a.radius + b.radius) / kTheta;
      return SummarizeIf(far * far <= Square(ToCentre(query, reference)) ||
                         (a.is_small && 2 * a.radius >= b.radius) ||
                         (b.is_small && 2 * b.radius >= a.radius));
    }
  }

  void SummarizeNodePairs(const auto& pairs) const {
    for (int i = 0; i < pairs.size(); ++i) {
      const auto [query, reference, postponed] = pairs[i];
      const Triple<double> offset = ToCentre(query, reference);
      // Cells that touch are taken as no nearer, which errs on the low side.
      const double reach = query.stat().radius + reference.stat().radius;
      const double squared =
          Max(Square(offset), reach * reach) + softening * softening;
      if (squared < 1e-100) continue;
      const double cube = squared * std::sqrt(squared);
      const double pull = reference.stat().net_mass / cube;
      for (int axis = 0; axis < 3; ++axis)
        postponed.pull[axis] += pull * offset[axis];
      // Masses that cancel leave some too, or no error at all would be allowed.
      postponed.sizes +=
          Max(std::abs(pull), kFloor * reference.stat().mass.gross / cube) *
          Length(offset);
    }
  }

  void PushDown(const auto& /*parent*/, const Postponed& from,
                const auto& /*child*/, Postponed& to) const {
    for (int axis = 0; axis < 3; ++axis) to.pull[axis] += from.pull[axis];
    to.sizes += from.sizes;
  }

  void Apply(const auto& /*leaf*/, const Postponed& postponed,
             const auto& /*query*/, Reals& estimate) const {
    const auto& [x, y, z] = postponed.pull;
    const double size = Max(std::hypot(x, y, z), kFloor * postponed.sizes);
    estimate = std::isfinite(size) ? factor * size : 0;
  }

  // Pairs seldom get so far. They are left out, which errs on the low side too.
  void Summarize(const auto& /*query*/, const auto& /*reference*/,
                 Reals& /*estimate*/) const {}
  void LeafCase(const auto& /*query*/, const auto& /*leaf*/,
                Reals& /*estimate*/) const {}

 private:
  static constexpr double kTheta = 0.7;
  static constexpr std::int64_t kFewBodies = 256;
  static constexpr double kFloor = 0.01;

  static Triple<double> ToCentre(const auto& query, const auto& reference) {
    return Along(query, [&](int axis) {
      return reference.stat().mass.centre[axis] - query.middle(axis);
    });
  }
};

}  // namespace copse::internal
