#pragma once

#include "copse/formulas/over.h"
#include "copse/framework/rows.h"
#include "scene.h"

inline constexpr auto kIsClose = [](const auto& pair) {
  return pair.distance <= 0.3;
};
inline constexpr auto kItsMass = [](const auto& pair) {
  return pair.reference[kMass];
};
inline constexpr auto kDistance = [](const auto& pair) {
  return pair.distance;
};

inline void UseReductions(const Scene& scene) {
  const copse::PairSet pairs = copse::Over(scene.tree, scene.tree);
  const copse::PairSet close = pairs.Where(kIsClose);
  const Ids counts = scene.CountsWithin(0.3);
  const Vector masses = scene.Sums([&](Id i, Id j) {
    return scene.Apart(i, j) <= 0.3 ? scene.all_weights[j] : 0;
  });
  const double total = copse::AllReduce(scene.context, masses.sum());
  EXPECT(close.Count() == counts);
  EXPECT(close.TotalCount() == copse::AllReduce(scene.context, counts.sum()));
  EXPECT(AllNear(close.Sum(kItsMass), masses));
  EXPECT(Near(close.TotalSum(kItsMass), total));
  const auto both = [](const auto& pair) {
    return std::array<copse::Formula, 2>{1, pair.reference[kMass]};
  };
  const Table sums = close.Sum(both);
  EXPECT(sums.cols() == 2 && AllNear(sums.col(1), masses));
  EXPECT(Near(close.TotalSum(both)[1], total));

  const auto bump = [](const auto& pair) {
    return copse::Exp(-pair.distance.squared() / 0.1);
  };
  const Vector bumps = scene.Sums([&](Id i, Id j) {
    return std::exp(-std::pow(scene.Apart(i, j), 2) / 0.1);
  });
  const copse::SumOptions rough = {.tolerance = 1e-3};
  EXPECT(AllNear(pairs.Sum(bump, rough), bumps, 1.01e-3));

  const copse::Lists<Vector> lists = close.List();
  const copse::Lists<Vector> valued = close.List(kItsMass);
  const copse::Neighbors nearest = pairs.Smallest(2, kDistance);
  const copse::Neighbors farthest = pairs.Largest(2, kDistance);
  const Ids of_others = close.For(scene.others).Count();
  EXPECT(of_others == close.For(scene.other_tree).Count());
  for (Id i = 0; i < scene.count; ++i) {
    const Id id = scene.first + i;
    Id at = lists.offsets[i];
    Id near_other = 0;
    for (Id j = 0; j < kSize; ++j) {
      near_other += Between(scene.others, i, scene.all, j) <= 0.3;
      if (j == id || scene.Apart(id, j) > 0.3) continue;
      EXPECT(lists.indices[at] == j);
      EXPECT(Near(lists.values[at], scene.Apart(id, j)));
      EXPECT(valued.values[at++] == scene.all_weights[j]);
    }
    EXPECT(at == lists.offsets[i + 1] && of_others[i] == near_other);
    const std::vector<Id> order = ByDistance(scene.all, id, scene.all);
    EXPECT(nearest.indices(i, 1) == order[1]);
    EXPECT(farthest.indices(i, 0) == order.back());
    EXPECT(Near(farthest.distances(i, 0), scene.Apart(id, order.back())));
  }

  const auto same_kind = [](const auto& pair) {
    return pair.query[kKind] == pair.reference[kKind];
  };
  const Ids lowest = pairs.Where(same_kind).Link();
  for (Id i = 0; i < scene.count; ++i)
    EXPECT(lowest[i] == (scene.first + i) % 3);

  const std::vector<double> edges = {0.1, 0.3, 0.6};
  const auto rise = [](const auto& pair) { return pair.offset(2); };
  const copse::BinTotals totals = pairs.Histogram(
      copse::Axis(kDistance, edges), copse::Axis(rise, {-1, 0, 1}), kItsMass);
  Table binned = Table::Zero(2, 2);
  Table weighted = binned;
  for (Id j = 0; j < kSize; ++j) {
    for (Id i = 0; i < j; ++i) {
      const Id bin = BinOf(scene.Apart(i, j), edges);
      if (bin < 0) continue;
      const Id side = scene.all(j, 2) >= scene.all(i, 2);
      binned(bin, side) += 1;
      weighted(bin, side) += scene.all_weights[j];
    }
  }
  EXPECT(AllNear(totals.counts.cast<double>(), binned));
  EXPECT(AllNear(totals.weighted, weighted));
}

// It takes formulas or plain numbers, from 0 to 1.
template <class Number>
std::vector<Number> EveryOperation(const Number& a, const Number& b) {
  Number running = a;
  running += b;
  running *= 3;
  running -= 1;
  running /= b + 1;
  return {running,
          +a * -b,
          copse::Min(a, b) - 2 * copse::Max(a, b),
          copse::Abs(a - b) + copse::Sqrt(a) + copse::InverseSqrt(b),
          copse::Pow(a, b) + copse::Pow(a, 1.5),
          copse::Exp(a) + copse::Log(b),
          copse::Sin(a) + copse::Cos(b) + copse::Tan(a),
          copse::Asin(a) + copse::Acos(b) + copse::Atan(a),
          copse::Atan2(a, b),
          copse::Select((a < b && a >= 0.2) || !(b > 0.1), a, b),
          Number(copse::CountIf(a != b) + (a <= b) * 2.0)};
}

inline void UseOperations(const Scene& scene) {
  const Table sums =
      copse::Over(scene.tree, scene.tree).Sum([](const auto& pair) {
        auto parts = EveryOperation(pair.query[0], pair.reference[kSpin][1]);
        parts.push_back(pair.reference[kTraits][2] * pair.query.id() +
                        pair.query.dimensions() * pair.distance.value());
        return parts;
      });
  EXPECT(sums.cols() == 12);
  for (Id part = 0; part < 12; ++part) {
    const auto term = [&](Id i, Id j) {
      if (part == 11) return scene.all_others(j, 2) * i + 3 * scene.Apart(i, j);
      return EveryOperation(scene.all(i, 0), scene.all_others(j, 1))[part];
    };
    EXPECT(AllNear(sums.col(part), scene.Sums(term)));
  }
}

inline void UseOverOptions(const Scene& scene) {
  const auto count = [&](const copse::OverOptions& options) {
    return copse::Over(scene.tree, scene.tree, options).Where(kIsClose).Count();
  };
  const Ids counts = scene.CountsWithin(0.3);
  EXPECT(count({.self_pairs = true}) == counts + Ids::Ones(scene.count));
  EXPECT(copse::AsResultRows(scene.tree, count({.in_tree_order = true})) ==
         counts);
  copse::PairStatistics figures;
  EXPECT(count({.prune = false,
                .machine_code = false,
                .statistics = &figures,
                .explain_after_seconds = 1000,
                .run = {.scheduler = copse::Scheduler::kStatic}}) == counts);
  EXPECT(figures.computed_pairs >= kSize * (kSize - 1) / 2);
  EXPECT(figures.summarized_pairs == 0 && figures.pruned_pairs <= kSize);
}

inline void UseFormulasBuiltAtRunTime(const Scene& scene) {
  const copse::PairSet pairs = copse::Over(scene.tree, scene.tree);
  const copse::FormulaPair pair = pairs.pair();
  const copse::FormulaPoint& reference = pair.reference;
  copse::Condition wanted = false;
  wanted |= pair.distance <= copse::Radius(0.4);
  wanted &= reference[std::string("mass")] >= 1;
  const copse::Formula value = reference.column("spin", 2) * wanted.indicator();
  const Vector expected = scene.Sums([&](Id i, Id j) {
    const bool is_wanted =
        scene.Apart(i, j) <= 0.4 && scene.all_weights[j] >= 1;
    return is_wanted ? scene.all_others(j, 2) : 0;
  });
  EXPECT(AllNear(pairs.Sum(value), expected));
  EXPECT(AllNear(pairs.Where(wanted).Sum(value), expected));
  EXPECT_REFUSED(pairs.Sum(reference["absent"]));

  const std::vector<copse::Axis<copse::Formula>> axes = {
      {pair.distance, {0, 2}}, {reference.id(), {0, 10, kSize}}};
  const copse::BinTotals totals = pairs.Histogram(axes);
  EXPECT(totals.counts(0, 0) == 45);
  EXPECT(totals.counts(0, 1) == kSize * (kSize - 1) / 2 - 45);
}
