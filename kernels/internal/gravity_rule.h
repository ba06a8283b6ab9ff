#pragma once

#include <array>
#include <cmath>

#include "copse/framework/run.h"
#include "copse/kernels/internal/expansions.h"
#include "copse/kernels/internal/newton_law.h"
#include "copse/kernels/options.h"

namespace copse::internal {

// The error that one cell may make in a body's acceleration.
inline constexpr Column<"allowed error"> kAllowedError;

// A fast multipole method, after Dehnen, "A Hierarchical O(N) Force Calculation
// Algorithm" (2002). Multipoles are about the centre of mass, and locals about
// the middle of the box. A cell is also opened if its estimated
// error is too large, as in Dehnen, "A Fast Multipole Method for Stellar
// Dynamics" (2014).
template <int kOrder>
struct GravityRule {
  using Terms = Series<kOrder>;
  // The sum of mass / distance, and then its gradient: the acceleration.
  using Result = std::array<double, 4>;
  using QueryColumns = Columns<kAllowedError>;
  using ReferenceColumns = Columns<kWeight>;
  static constexpr bool kSelfContained = true;

  struct QueryStat {
    double radius = 0;
    double allowed_error = kInfinity;
  };

  struct ReferenceStat {
    MassCentre mass;
    double radius = 0;
    // The root of the mean, by mass, of the kOrder-th power of the bodies'
    // distances from the centre. It may be too high.
    double spread = 0;
    typename Terms::Multipoles multipoles{};
  };

  struct Postponed {
    typename Terms::Locals locals{};
    // Without any, a node may be so large that the powers of its size overflow.
    bool has_terms = false;
  };

  NewtonLaw law;
  double theta;

  void LeafStat(const auto& leaf, QueryStat& stat) const {
    for (int i = 0; i < leaf.size(); ++i) {
      stat.radius = Max(stat.radius, Square(Along(leaf, [&](int axis) {
                          return leaf[i][axis] - leaf.middle(axis);
                        })));
      stat.allowed_error = Min(stat.allowed_error, leaf[i][kAllowedError]);
    }
    stat.radius = std::sqrt(stat.radius);
  }

  void MergeStats(const auto& node, const auto& left, const auto& right,
                  QueryStat& stat) const {
    const auto reach = [&](const auto& child) {
      return Length(Between(node, child)) + child.stat().radius;
    };
    stat = {Min(Max(reach(left), reach(right)), HalfDiagonal(node)),
            Min(left.stat().allowed_error, right.stat().allowed_error)};
  }

  void LeafStat(const auto& leaf, ReferenceStat& stat) const {
    stat.mass = MassCentre::Of(leaf);
    double powers = 0;
    for (int i = 0; i < leaf.size(); ++i) {
      const double length = Length(stat.mass.From(leaf[i]));
      stat.radius = Max(stat.radius, length);
      powers += std::abs(leaf[i][kWeight]) * Power(length);
    }
    ForEachBodies(leaf, stat.mass.centre, [&](auto masses, auto offset) {
      Terms::MassesToMultipoles(masses, offset, stat.multipoles);
    });
    SetSpread(powers, stat);
  }

  void MergeStats(const auto& node, const auto& left, const auto& right,
                  ReferenceStat& stat) const {
    stat.mass = MassCentre::Of(left.stat().mass, right.stat().mass);
    double powers = 0;
    for (const auto* part : {&left.stat(), &right.stat()}) {
      const auto offset = Along(node, [&](int axis) {
        return stat.mass.centre[axis] - part->mass.centre[axis];
      });
      stat.radius = Max(stat.radius, Length(offset) + part->radius);
      powers += part->mass.gross * Power(Length(offset) + part->spread);
      Terms::ShiftMultipoles(part->multipoles, offset, stat.multipoles);
    }
    stat.radius = Min(stat.radius, Length(Along(node, [&](int axis) {
                        return Max(stat.mass.centre[axis] - node.low(axis),
                                   node.high(axis) - stat.mass.centre[axis]);
                      })));
    SetSpread(powers, stat);
  }

  auto Score(const auto& query, const auto& reference) const {
    if constexpr (OnLanes<decltype(query)>) {
      return SummarizeIf(TakesMultipoles(query, reference));
    } else {
      return SummarizeIf(TakesMultipoles(query, reference) ||
                         TakesBodies(query, reference));
    }
  }

  void SummarizeNodePairs(const auto& pairs) const {
    std::array<const typename Terms::Multipoles*, kLanes> sources;
    std::array<typename Terms::Locals*, kLanes> targets;
    Triple<std::array<double, kLanes>> offsets;
    int lanes = 0;
    for (int i = 0; i < pairs.size(); ++i) {
      const auto [query, reference, postponed] = pairs[i];
      postponed.has_terms = true;
      if (MayTakeBodies(query, reference) && !TakesMultipoles(query, reference))
          [[unlikely]] {
        AddBodies(query, pairs.leaf(i), postponed.locals);
        continue;
      }
      const auto offset = FromCentre(query, reference);
      for (int axis = 0; axis < 3; ++axis) offsets[axis][lanes] = offset[axis];
      sources[lanes] = &reference.stat().multipoles;
      targets[lanes++] = &postponed.locals;
    }
    // An idle lane adds zeros to the first lane's target.
    static constexpr typename Terms::Multipoles kNoMass{};
    if (lanes == 0) return;
    for (; lanes < kLanes; ++lanes) {
      for (auto& offset : offsets) offset[lanes] = offset[0];
      sources[lanes] = &kNoMass;
      targets[lanes] = targets[0];
    }
    const Triple<Reals> offset = OnLanesOf(offsets);
    Terms::MultipolesToLocals(sources, offset, law.Inverse<kIsRough>(offset),
                              targets);
  }

  void Summarize(const auto& query, const auto& reference, Field& field) const {
    const auto offset = FromCentre(query, reference);
    Terms::MultipolesToField(reference.stat().multipoles, offset,
                             law.Inverse<kIsRough>(offset), field);
  }

  void PushDown(const auto& parent, const Postponed& from, const auto& child,
                Postponed& to) const {
    if (!from.has_terms) return;
    Terms::ShiftLocals(from.locals, Between(parent, child), to.locals);
    to.has_terms = true;
  }

  void Apply(const auto& leaf, const Postponed& postponed, const auto& query,
             Field& field) const {
    if (!postponed.has_terms) return;
    Terms::LocalsToField(postponed.locals, Between(leaf, query), field);
  }

  void LeafCase(const auto& query, const auto& leaf, Field& field) const {
    law.AddLeaf<kIsRough>(query, leaf, field);
  }

 private:
  // So low an order serves only tolerances that hide a rough root.
  static constexpr bool kIsRough = kOrder <= 4;
  // Beyond it, the series' powers would leave the range of doubles.
  static constexpr double kLongestSquare = kOrder <= 5 ? 1e50 : 1e30;
  // Fewer bodies are quicker to sum than their series.
  static constexpr int kFewestToSummarize = kOrder > 5   ? 96
                                            : kOrder > 3 ? 16
                                                         : 0;
  // Fewer queries are quicker to serve by direct sums than by locals.
  static constexpr int kFewestToTakeBodies = 128;

  // Whether a series serves at a squared distance, if the bodies on its two
  // sides lie `reach` from their centres together, or `spread` on average.
  template <class Real>
  auto Converges(const auto& query, const Real& squared, double mass,
                 double reach, double spread) const {
    const Real softened = squared + law.softening * law.softening;
    // The error is about mass * spread^order / distance^(order + 2).
    Real far = softened;
    for (int i = 0; i < kOrder / 2; ++i) far *= softened;
    if constexpr (kOrder % 2 == 1) far *= RoughSqrt(softened);
    const auto serves =
        All(reach * reach <= theta * theta * squared,
            softened > 1 / kLongestSquare, softened < kLongestSquare,
            mass * Power(spread) <= far * AllowedError(query));
    if (reach * reach == 0) [[unlikely]]
      return serves || law.AreInOnePlace(softened);
    return serves;
  }

  auto TakesMultipoles(const auto& query, const auto& reference) const {
    constexpr bool kIsBlock = OnLanes<decltype(query)>;
    if constexpr (kIsBlock) {
      if (reference.size() < kFewestToSummarize) return Mask(false);
    }
    const ReferenceStat& source = reference.stat();
    const double own = kIsBlock ? 0 : query.stat().radius;
    return Converges(query, Square(FromCentre(query, reference)),
                     source.mass.gross, source.radius + own,
                     source.spread + own);
  }

  // In the outskirts a leaf may be too long for its multipoles to serve even
  // far away. Its bodies then go one by one into the locals.
  static bool MayTakeBodies(const auto& query, const auto& reference) {
    return reference.is_leaf() && query.size() >= kFewestToTakeBodies;
  }
  bool TakesBodies(const auto& query, const auto& reference) const {
    if (!MayTakeBodies(query, reference) ||
        reference.stat().radius > std::sqrt(kLongestSquare)) {
      return false;
    }
    const double own = query.stat().radius;
    const double squared = Square(Along(query, [&](int axis) {
      const double middle = query.middle(axis);
      return middle -
             Min(Max(middle, reference.low(axis)), reference.high(axis));
    }));
    // Queries in one place may be inside the box, but not at all its bodies.
    return squared > 0 &&
           Converges(query, squared, reference.stat().mass.gross, own, own);
  }

  [[gnu::noinline]] void AddBodies(const auto& query, const auto& leaf,
                                   typename Terms::Locals& locals) const {
    ForEachBodies(leaf,
                  Along(query, [&](int axis) { return query.middle(axis); }),
                  [&](auto masses, auto offset) {
                    Terms::MassesToLocals(
                        masses, offset, law.Inverse<kIsRough>(offset), locals);
                  });
  }

  // Calls visit(masses, offsets to `place`) with a leaf's bodies on the lanes.
  // An idle lane repeats the last, with no mass.
  static void ForEachBodies(const auto& leaf, const Triple<double>& place,
                            auto visit) {
    for (int first = 0; first < leaf.size(); first += kLanes) {
      std::array<double, kLanes> masses;
      Triple<std::array<double, kLanes>> offsets;
      for (int lane = 0; lane < kLanes; ++lane) {
        const auto body = leaf[Min(first + lane, leaf.size() - 1)];
        masses[lane] = first + lane < leaf.size() ? body[kWeight] : 0;
        const auto offset =
            Along(leaf, [&](int axis) { return place[axis] - body[axis]; });
        for (int axis = 0; axis < 3; ++axis) offsets[axis][lane] = offset[axis];
      }
      visit(Reals::Load(masses.data()), OnLanesOf(offsets));
    }
  }

  static double RoughSqrt(double x) { return std::sqrt(x); }
  static Reals RoughSqrt(const Reals& x) { return x * RoughInverseSqrt(x); }

  static double Power(double length) {
    double power = length;
    for (int i = 1; i < kOrder; ++i) power *= length;
    return power;
  }

  static void SetSpread(double powers, ReferenceStat& stat) {
    if (powers > 0) {
      stat.spread =
          Min(std::pow(powers / stat.mass.gross, 1.0 / kOrder), stat.radius);
    }
  }

  static double AllowedError(const auto& node) {
    return node.stat().allowed_error;
  }
  static Reals AllowedError(const OnLanes auto& block) {
    return block[kAllowedError];
  }

  // As &&, with no branch for plain numbers.
  static bool All(std::same_as<bool> auto... tests) { return (tests & ...); }
  static Mask All(std::same_as<Mask> auto... tests) { return (tests && ...); }

  static Triple<Reals> OnLanesOf(
      const Triple<std::array<double, kLanes>>& values) {
    return {Reals::Load(values[0].data()), Reals::Load(values[1].data()),
            Reals::Load(values[2].data())};
  }

  static auto FromCentre(const auto& query, const auto& reference) {
    return Along(query, [&](int axis) {
      return query.middle(axis) - reference.stat().mass.centre[axis];
    });
  }
};

}  // namespace copse::internal
