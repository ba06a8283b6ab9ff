#pragma once

#include <cstdint>

#include "copse/formulas/formula.h"
#include "copse/framework/run.h"

// The rules that formulas are measured against, each written for its one job.
namespace copse::bench {

inline constexpr Column<"length"> kLength;
inline constexpr Column<"label", std::int64_t> kLabel;

struct InThreeDimensions {
  static constexpr int kDimensions = 3;
};

struct NearestByHand : InThreeDimensions {
  using Result = Nearest;
  using Bound = Nearest::Bound;

  int k;

  int ResultWidth() const { return k; }
  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(query.bound().Excludes(MinDistance(query, reference),
                                          reference.lowest_id()));
  }
  void BaseCase(const auto& pair, auto& nearest) const { nearest.Offer(pair); }
};

struct CountByHand : InThreeDimensions {
  using Result = std::int64_t;

  Radius radius;

  Radius BaseCaseRadius() const { return radius; }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius)
        .OrSummarizeIf(MaxDistance(query, reference) <= radius);
  }
  void Summarize(const auto& /*query*/, const auto& reference,
                 auto& count) const {
    count += reference.size();
  }
  void BaseCase(const auto& pair, auto& count) const {
    count += CountIf(pair.distance <= radius);
  }
};

struct FriendsByHand : InThreeDimensions {
  using Result = Links;
  static constexpr bool kSymmetric = true;

  Radius reach;

  Radius BaseCaseRadius() const { return reach; }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > reach)
        .OrSummarizeIf(MaxDistance(query, reference) <= reach);
  }
  void BaseCase(const auto& pair, auto& links) const {
    links.LinkIf(pair.distance <= reach, pair);
  }
};

struct PairsByHand : InThreeDimensions {
  using Result = Histogram;
  static constexpr bool kSymmetric = true;

  DistanceBins bins;
  Radius reach{bins.edges().back()};
  // A wider node is seldom all in one bin. The last bin is the widest.
  double widest = bins.edges().back() - bins.edges().rbegin()[1];

  const DistanceBins& HistogramBins() const { return bins; }
  auto Score(const auto& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    if (reference.high(0) - reference.low(0) > widest)
      return PruneIf(least >= reach)
          .OrSummarizeIf(decltype(least >= reach)(false));
    const auto most = MaxDistance(query, reference);
    return PruneIf(bins.Excludes(least, most))
        .OrSummarizeIf(bins.InOneBin(least, most));
  }
  void Summarize(const auto& query, const auto& reference,
                 auto& histogram) const {
    histogram.AddMany(reference.size(), MinDistance(query, reference));
  }
  void SummarizeNodes(const auto& query, const auto& reference,
                      auto& histogram) const {
    histogram.AddMany(query.size() * reference.size(),
                      MinDistance(query, reference));
  }
  void BaseCase(const auto& pair, auto& histogram) const {
    histogram.Add(pair.distance);
  }
};

// The cylinder's axis is the last.
struct CylinderByHand : InThreeDimensions {
  using Result = std::int64_t;

  double radius;
  double half_length;

  auto IsInside(const auto& x, const auto& y, const auto& z) const {
    return x * x + y * y <= radius * radius && Abs(z) <= half_length;
  }
  auto Score(const auto& query, const auto& reference) const {
    const auto least = [&](int axis) {
      return MinSeparation(query, reference, axis);
    };
    const auto most = [&](int axis) {
      return MaxSeparation(query, reference, axis);
    };
    return PruneIf(!IsInside(least(0), least(1), least(2)))
        .OrSummarizeIf(IsInside(most(0), most(1), most(2)));
  }
  void Summarize(const auto& /*query*/, const auto& reference,
                 auto& count) const {
    count += reference.size();
  }
  void BaseCase(const auto& pair, auto& count) const {
    count += CountIf(IsInside(pair.offset(0), pair.offset(1), pair.offset(2)));
  }
};

struct UnlikeByHand : NearestByHand {
  using QueryColumns = Columns<kLabel>;
  using ReferenceColumns = Columns<kLabel>;

  void BaseCase(const auto& pair, auto& nearest) const {
    nearest.OfferIf(pair.query[kLabel] != pair.reference[kLabel], pair);
  }
};

// The cubic spline, whose support is the reference's length.
auto SplineDensity(const auto& pair) {
  const auto cube = [](const auto& x) { return x * x * x; };
  const auto inverse = 1 / pair.reference[kLength];
  const auto q = pair.distance.value() * inverse;
  return cube(inverse) * (cube(Max(1 - q, 0)) - 4 * cube(Max(0.5 - q, 0)));
}

struct DensityByHand : InThreeDimensions {
  using Result = double;
  using ReferenceColumns = Columns<kLength>;
  using ReferenceStat = double;  // The longest length in the node.

  void LeafStat(const auto& leaf, double& longest) const {
    for (int i = 0; i < leaf.size(); ++i)
      longest = Max(longest, leaf[i][kLength]);
  }
  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  double& longest) const {
    longest = Max(left.stat(), right.stat());
  }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference).squared() >
                   reference.stat() * reference.stat());
  }
  void BaseCase(const auto& pair, auto& density) const {
    density += SplineDensity(pair);
  }
};

}  // namespace copse::bench
