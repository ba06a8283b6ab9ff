#pragma once

#include <span>
#include <tuple>

#include "copse/framework/bins.h"
#include "copse/framework/prepared_run.h"
#include "copse/framework/result_kind.h"
#include "copse/framework/run.h"
#include "copse/framework/with_metric.h"
#include "copse/trees/metric.h"
#include "scene.h"

// Counts the references within the radius.
struct Tally {
  using Result = Id;
  static constexpr int kDimensions = 3;
  static constexpr bool kAnyMetric = true;

  copse::Radius radius;

  copse::Radius BaseCaseRadius() const { return radius; }
  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(copse::MinDistance(query, reference) > radius);
  }
  void LeafCase(const auto& query, const auto& leaf, auto& count) const {
    copse::ForEachPair(query, leaf, [&](const auto& pair) {
      count += copse::CountIf(pair.distance <= radius);
    });
  }
};

// The Manhattan distance, with the last axis stretched.
struct Stretched {
  template <class Real>
  Real Add(const Real& total, const Real& separation, int axis) const {
    return total + (axis == 2 ? stretch : 1.0) * separation;
  }
  template <class Real>
  Real Squared(const Real& total) const {
    return total * total;
  }

  double stretch;
};
static_assert(copse::Metric<Stretched> && !copse::Metric<Tally>);

template <copse::Metric M>
double SquareOfThreeAndFour(const M& metric) {
  return metric.Squared(metric.Add(metric.Add(0.0, 3.0, 0), 4.0, 1));
}

inline void UseMetrics(const Scene& scene) {
  EXPECT(SquareOfThreeAndFour(copse::Euclidean()) == 25);
  EXPECT(SquareOfThreeAndFour(copse::Manhattan()) == 49);
  EXPECT(SquareOfThreeAndFour(copse::Chebyshev()) == 16);
  EXPECT(Near(copse::Radius(3).squared(false), 9));

  const auto counts = [&](double stretch) -> Ids {
    const auto is_within = [&](Id i, Id j) {
      const auto gap = [&](int axis) {
        return std::abs(scene.all(i, axis) - scene.all(j, axis));
      };
      return gap(0) + gap(1) + stretch * gap(2) <= 0.5;
    };
    return scene.Sums(is_within).cast<Id>();
  };
  const Tally tally{copse::Radius(0.5)};
  EXPECT(copse::Run(copse::WithMetric(tally, Stretched{2}), scene.tree,
                    scene.tree) == counts(2));
  const copse::KdTree city =
      copse::BuildTree(scene.context, scene.points,
                       {.space = copse::Space().WithMetric("manhattan")});
  EXPECT(copse::Run(tally, city, city) == counts(1));
}

inline void UsePreparedRuns(const Scene& scene) {
  const Tally first{copse::Radius(0.1)};
  const copse::PreparedRun prepared(first, scene.tree, scene.tree);
  const copse::PreparedSearch search(first, scene.tree);
  for (const double radius : {0.2, 0.3}) {
    const Tally tally{copse::Radius(radius)};
    const Ids counts = scene.CountsWithin(radius);
    copse::Statistics figures;
    Id calls = 0;
    EXPECT(prepared.Run(tally, {.statistics = &figures,
                                .after_grain = [&](const copse::Statistics&) {
                                  ++calls;
                                }}) == counts);
    EXPECT(calls == figures.grains && figures.summarized_pairs == 0);
    EXPECT(copse::AllReduce(scene.context, figures.computed_pairs) > 0);
    EXPECT(figures.pruned_pairs() + figures.computed_pairs >= figures.pairs);
    // The same points, as a second set, find themselves too.
    EXPECT(search.Run(tally, copse::BuildQueries(scene.tree, scene.points)) ==
           counts + Ids::Ones(scene.count));
  }
}

// A kind of result: for each query, the sum of what the rule adds.
class Totals {
 public:
  static constexpr bool kRowsOnly = true;

  class Store {
   public:
    struct Handle {
      void AddIf(const copse::Mask& condition, Id value) const {
        copse::ForEachLane(condition && active,
                           [&](int lane) { sums[lane] += value; });
      }

      Id* sums;
      copse::Mask active;
    };

    Store(Totals&, const auto& grain) : sums_(grain.blocks() * copse::kLanes) {}
    void Update(int block, const copse::Mask& active, auto step) {
      Handle handle{&sums_[block * copse::kLanes], active};
      step(handle);
    }
    void Write(int block, int lane, const copse::OutputRow& row) const {
      *row.values<Id>(0) = sums_[block * copse::kLanes + lane];
    }

   private:
    std::vector<Id> sums_;
  };

  Totals(const auto&, copse::ResultSetting& setting) {
    const copse::PositionRange owned = setting.owned();
    EXPECT(owned.first >= 0 && owned.size == setting.queries().owned_points());
    EXPECT(setting.references().size() == kSize && !setting.in_tree_order());
    setting.RequireSame("one column");
    setting.AddArray(sums_, 1);
  }
  std::size_t bytes_per_query() const { return sizeof(Id); }
  Ids Collect() { return std::move(sums_); }

 private:
  Ids sums_;
};
static_assert(copse::ResultKind<Totals>);

// Adds up the ids of the references in a cube about each query.
struct IdsInCube {
  using Result = Totals;
  static constexpr int kDimensions = 3;

  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(copse::MinOffset(query, reference, 0) > 0.2 ||
                          copse::MaxOffset(query, reference, 0) < -0.2 ||
                          copse::MinSeparation(query, reference, 1) > 0.2 ||
                          copse::MaxSeparation(query, reference, 2) < 0.0);
  }
  void BaseCase(const auto& pair, auto& totals) const {
    copse::Reals gap = 0;
    for (int axis = 0; axis < 3; ++axis)
      gap = copse::Max(gap, copse::Abs(pair.offset(axis)));
    totals.AddIf(gap <= 0.2, pair.reference.id());
  }
};

inline void UseOwnResult(const Scene& scene) {
  const auto term = [&](Id i, Id j) {
    const Vector offset = scene.all.row(j) - scene.all.row(i);
    return offset.cwiseAbs().maxCoeff() <= 0.2 ? j : 0;
  };
  EXPECT(copse::Run(IdsInCube(), scene.tree, scene.tree) ==
         scene.Sums(term).cast<Id>());
}

// The two nearest or farthest references.
template <class Kind>
struct Extremes {
  using Result = Kind;
  using Bound = typename Kind::Bound;
  static constexpr int kDimensions = 3;

  int ResultWidth() const { return 2; }
  auto BoundOf(const auto&, const auto& best) const { return best.worst(); }
  auto BestKey(const auto& query, const auto& reference) const {
    if constexpr (std::is_same_v<Kind, copse::Largest>) {
      return copse::MaxDistance(query, reference).value();
    } else {
      return copse::MinDistance(query, reference).value();
    }
  }
  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(query.bound().Excludes(BestKey(query, reference),
                                                 reference.lowest_id()));
  }
  void BaseCase(const auto& pair, auto& best) const {
    if constexpr (std::is_same_v<Kind, copse::Largest>) {
      best.Offer(pair, pair.distance.value());
    } else {
      best.OfferIf(pair.distance >= 0.0, pair, pair.distance.value());
    }
  }
};

// The position of the nearest reference.
struct NearestPosition {
  using Result = copse::Nearest;
  using Bound = copse::Nearest::Bound;
  static constexpr int kDimensions = 3;

  int ResultWidth() const { return 1; }
  auto BoundOf(const auto&, const auto& best) const { return best.worst(); }
  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(query.bound().Excludes(
        copse::MinDistance(query, reference), reference.position()));
  }
  void BaseCase(const auto& pair, auto& best) const {
    best.OfferAs(pair, pair.reference.position());
  }
};

// The number of the chosen neighbours within 0.3, and their total mass.
template <class Choice>
struct NeighbourMass {
  using Result = copse::FromNeighbors<Choice, std::array<double, 2>>;
  using ReferenceColumns = copse::Columns<kMass>;
  static constexpr int kDimensions = 3;

  int ResultWidth() const { return 2; }
  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(copse::MinDistance(query, reference) > 0.3);
  }
  void BaseCase(const auto& pair, auto& chosen) const {
    chosen.OfferIf(pair.distance <= 0.3, pair);
  }
  void Finish(const auto&, const auto& neighbors,
              std::array<double, 2>& values) const {
    values[0] = neighbors.size();
    for (const auto& pair : neighbors) values[1] += pair.reference[kMass];
  }
};

inline void UseBest(const Scene& scene) {
  const copse::KdTree& tree = scene.tree;
  const copse::Neighbors least =
      copse::Run(Extremes<copse::Smallest>(), tree, tree);
  const copse::Neighbors most =
      copse::Run(Extremes<copse::Largest>(), tree, tree);
  const copse::Neighbors placed = copse::Run(NearestPosition(), tree, tree);
  const Ids id_at = copse::AllGather(scene.context, Ids(tree.owned_ids()));
  const Table of_two = copse::Run(NeighbourMass<copse::Nearest>(), tree, tree);
  const Table of_all =
      copse::Run(NeighbourMass<copse::AllOffered>(), tree, tree);
  const Ids counts = scene.CountsWithin(0.3);
  for (Id i = 0; i < scene.count; ++i) {
    const Id id = scene.first + i;
    const std::vector<Id> order = ByDistance(scene.all, id, scene.all);
    EXPECT(least.indices(i, 1) == order[1] &&
           most.indices(i, 0) == order.back());
    EXPECT(Near(most.distances(i, 0), scene.Apart(id, order.back())));
    EXPECT(id_at[placed.indices(i, 0)] == order[0]);
    const auto has_first = [&](const Table& values, Id count) {
      double mass = 0;
      for (Id k = 0; k < count; ++k) mass += scene.all_weights[order[k]];
      return values(i, 0) == count && Near(values(i, 1), mass);
    };
    EXPECT(has_first(of_all, counts[i]));
    EXPECT(has_first(of_two, std::min<Id>(counts[i], 2)));
  }
}

// Pairs by their distance and their separation in z, weighted by their masses.
struct TwoAxes {
  using Result = copse::WeightedHistogram;
  using QueryColumns = copse::Columns<kMass>;
  using ReferenceColumns = copse::Columns<kMass>;
  static constexpr int kDimensions = 3;
  static constexpr bool kSymmetric = true;

  copse::DistanceBins distances;
  copse::Bins heights;

  auto HistogramBins() const { return std::tuple(distances, heights); }
  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(
        heights.Excludes(copse::MinSeparation(query, reference, 2),
                         copse::MaxSeparation(query, reference, 2)));
  }
  void BaseCase(const auto& pair, auto& histogram) const {
    histogram.AddIf(pair.distance > 0.0, pair.distance,
                    copse::Abs(pair.offset(2)),
                    pair.query[kMass] * pair.reference[kMass]);
  }
};

// Pairs by their distance, a whole node at once where it can.
struct OneAxis {
  using Result = copse::Histogram;
  static constexpr int kDimensions = 3;
  static constexpr bool kSymmetric = true;

  copse::DistanceBins bins;

  auto HistogramBins() const { return bins; }
  auto Score(const auto& query, const auto& reference) const {
    const auto least = copse::MinDistance(query, reference);
    const auto most = copse::MaxDistance(query, reference);
    return copse::PruneIf(bins.Excludes(least, most))
        .OrSummarizeIf(bins.InOneBin(least, most));
  }
  void BaseCase(const auto& pair, auto& histogram) const {
    histogram.Add(pair.distance);
  }
  void Summarize(const auto& query, const auto& reference,
                 auto& histogram) const {
    histogram.AddMany(reference.size(), copse::MinDistance(query, reference));
  }
};

struct ByKind {
  using Result = copse::ByRegion<copse::Histogram>;
  using QueryColumns = copse::Columns<kKind>;
  using ReferenceColumns = copse::Columns<kKind>;
  static constexpr int kDimensions = 3;
  static constexpr bool kSymmetric = true;

  copse::Bins squares;

  auto HistogramBins() const { return squares; }
  Id RegionCount() const { return 3; }
  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(copse::MinDistance(query, reference).squared() >
                          squares.edges().back());
  }
  void BaseCase(const auto& pair, auto& histogram) const {
    histogram.From(pair.query[kKind])
        .To(pair.reference[kKind])
        .Add(pair.distance.squared());
  }
};

inline void UseHistograms(const Scene& scene) {
  const copse::KdTree& tree = scene.tree;
  const copse::DistanceBins bins({0.1, 0.3, 0.9});
  const copse::Bins heights({0, 0.1, 0.2});
  EXPECT(heights.InOneBin(0.01, 0.02) && !heights.InOneBin(0.01, 0.15));
  Table counts = Table::Zero(2, 1);
  Table weighted = Table::Zero(2, 2);
  Table inside = Table::Zero(3, 2);
  Table crossing = inside;
  for (Id j = 0; j < kSize; ++j) {
    for (Id i = 0; i < j; ++i) {
      const Id bin = BinOf(scene.Apart(i, j), bins.edges());
      if (bin < 0) continue;
      counts(bin, 0) += 1;
      const Id height =
          BinOf(std::abs(scene.all(i, 2) - scene.all(j, 2)), heights.edges());
      if (height >= 0)
        weighted(bin, height) += scene.all_weights[i] * scene.all_weights[j];
      if (i % 3 == j % 3) {
        inside(i % 3, bin) += 1;
      } else {
        crossing(i % 3, bin) += 1;
        crossing(j % 3, bin) += 1;
      }
    }
  }
  const copse::BinTotals one = copse::Run(OneAxis{bins}, tree, tree);
  EXPECT(AllNear(one.counts.cast<double>(), counts));
  EXPECT(AllNear(one.weighted, counts));
  EXPECT(AllNear(copse::Run(TwoAxes{bins, heights}, tree, tree).weighted,
                 weighted));
  const copse::RegionTotals kinds =
      copse::Run(ByKind{bins.OfSquares(false)}, tree, tree);
  EXPECT(AllNear(kinds.inside.counts.cast<double>(), inside));
  EXPECT(AllNear(kinds.crossing.counts.cast<double>(), crossing));
}

// The sum of one trait over the references within 0.9, by pairs of nodes.
struct TraitSum {
  using Result = double;
  using Postponed = double;
  using ReferenceColumns = copse::Columns<kTraits>;
  using ReferenceStat = copse::Row<double>;
  static constexpr int kDimensions = 3;

  int ReferenceStatWidth() const { return 1; }
  void LeafStat(const auto& leaf, std::span<double> sum) const {
    for (int i = 0; i < leaf.size(); ++i) sum[0] += leaf[i][kTraits][1];
  }
  void MergeStats(const auto&, const auto& left, const auto& right,
                  std::span<double> sum) const {
    sum[0] = left.stat()[0] + right.stat()[0];
  }
  auto Score(const auto& query, const auto& reference) const {
    return copse::SummarizeIf(copse::MaxDistance(query, reference) <= 0.9);
  }
  void BaseCase(const auto& pair, auto& sum) const {
    sum += copse::Select(pair.distance <= 0.9, pair.reference[kTraits][1], 0.0);
  }
  void Summarize(const auto&, const auto& reference, auto& sum) const {
    sum += reference.stat()[0];
  }
  void SummarizeNodePairs(const auto& pairs) const {
    for (int i = 0; i < pairs.size(); ++i) {
      EXPECT(pairs[i].query.size() > 0);
      if (pairs[i].reference.is_leaf())
        EXPECT(pairs.leaf(i).size() == pairs[i].reference.size());
      pairs[i].postponed += pairs[i].reference.stat()[0];
    }
  }
  void PushDown(const auto&, const double& from, const auto&,
                double& to) const {
    to += from;
  }
  void Apply(const auto&, const double& owed, const auto&, auto& sum) const {
    sum += owed;
  }
};

// The number of references within 0.3, and the sum of their spins about z.
struct CountAndSpin {
  using Result = std::tuple<Id, double>;
  using ReferenceColumns = copse::Columns<kSpin>;
  static constexpr int kDimensions = 3;

  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(copse::MinDistance(query, reference) > 0.3);
  }
  void ScalarCase(const auto& pair, auto& result) const {
    if (pair.distance > 0.3) return;
    std::get<0>(result) += 1;
    std::get<1>(result) += pair.reference[kSpin][2];
  }
};

// The shortest edge from each kind to another, if it is within the limit.
struct ShortBridges {
  using Result = copse::LightestEdges<kKind>;
  using Bound = copse::Nearest::Bound;
  using QueryColumns = copse::Columns<kKind>;
  using ReferenceColumns = copse::Columns<kKind>;
  static constexpr int kDimensions = 3;

  double limit;

  void Start(const auto&, auto& edges) const { edges.LimitTo(limit * limit); }
  auto BoundOf(const auto&, const auto& edges) const { return edges.worst(); }
  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(query.bound().Excludes(
        copse::MinDistance(query, reference), reference.lowest_id()));
  }
  void BaseCase(const auto& pair, auto& edges) const {
    edges.OfferIf(pair.query[kKind] != pair.reference[kKind], pair);
  }
};

inline void UseOptionalParts(const Scene& scene) {
  const copse::KdTree& tree = scene.tree;
  const auto sums_within = [&](double radius, int column) {
    return scene.Sums([&](Id i, Id j) {
      return scene.Apart(i, j) <= radius ? scene.all_others(j, column) : 0;
    });
  };
  EXPECT(AllNear(copse::Run(TraitSum(), tree, tree), sums_within(0.9, 1)));
  const auto [counts, spins] = copse::Run(CountAndSpin(), tree, tree);
  EXPECT(counts == scene.CountsWithin(0.3));
  EXPECT(AllNear(spins, sums_within(0.3, 2)));

  std::array<double, 3> shortest = {2, 2, 2};
  for (Id i = 0; i < kSize; ++i) {
    for (Id j = 0; j < kSize; ++j) {
      if (i % 3 != j % 3)
        shortest[i % 3] = std::min(shortest[i % 3], scene.Apart(i, j));
    }
  }
  for (const double limit : {1e-6, 0.5}) {
    int found = 0;
    for (const copse::Edge& edge :
         copse::Run(ShortBridges{limit}, tree, tree)) {
      EXPECT(Near(edge.length, shortest[edge.key]));
      ++found;
    }
    EXPECT(copse::AllReduce(scene.context, found) == (limit == 0.5 ? 3 : 0));
  }
}
