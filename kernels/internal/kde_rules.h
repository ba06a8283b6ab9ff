#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "copse/framework/run.h"
#include "copse/kernels/internal/arcs.h"

// Dual-tree density estimation, after Gray and Moore, "Nonparametric Density
// Estimation: Toward Computational Tractability" (SDM 2003).
//
// Both rules give the logarithm of the sum of share * kernel, with the kernel 1
// at its peak. Lengths are in bandwidths.
//
// On the sphere the moments are of chords. What the arc adds to a square, its
// *excess*, changes slowly, so a node takes the middle of its range.
namespace copse::internal {

// Of a point's share of all weight, which keeps any ratio of weights in range.
inline constexpr Column<"log share"> kLogShare;
inline constexpr Column<"share"> kShare;

struct KdeMoments {
  // Beyond so many dimensions, a node is known by its box and its share alone.
  static constexpr int kAxes = 3;

  // In the statistics a share that would underflow is raised to this, so that
  // its point is not taken to weigh nothing.
  static constexpr double kLeastShare = 1e-300;

  struct ReferenceStat {
    double share = 0;
    Eigen::Vector3d mean = Eigen::Vector3d::Zero();  // From the box's low end.
    Eigen::Matrix3d covariance = Eigen::Matrix3d::Zero();
    double log_share = 0;
    double cubes = 0;  // Bounds the mean cube of the distances from the mean.
  };
  using ReferenceColumns = Columns<kLogShare>;

  double bandwidth;
  Radius one_image;  // Within it, a node is not cut by a periodic box.
  bool self_pairs;

  void LeafStat(const auto& leaf, ReferenceStat& stat) const {
    for (int i = 0; i < leaf.size(); ++i) {
      const double log_share = leaf[i][kLogShare];
      if (log_share == -kInfinity) continue;
      Absorb(leaf, leaf[i], {Max(std::exp(log_share), kLeastShare)}, stat);
    }
    Complete(leaf, stat);
  }

  void MergeStats(const auto& node, const auto& left, const auto& right,
                  ReferenceStat& stat) const {
    Absorb(node, left, left.stat(), stat);
    Absorb(node, right, right.stat(), stat);
    Complete(node, stat);
  }

  // Gives the squared distance to the mean, and the variance along that line
  // times that square.
  auto ToMean(const auto& query, const auto& reference) const {
    const ReferenceStat& stat = reference.stat();
    std::array<Reals, kAxes> offset;
    std::array<Reals, 2> sums = {0, 0};
    for (int i = 0; i < Min(reference.dimensions(), kAxes); ++i) {
      offset[i] =
          OffsetTo(query, reference.low(i), i) * (1 / bandwidth) + stat.mean[i];
      sums[0] += offset[i] * offset[i];
      for (int j = 0; j <= i; ++j) {
        sums[1] +=
            offset[i] * offset[j] * ((j < i ? 2 : 1) * stat.covariance(i, j));
      }
    }
    return sums;
  }

  auto Squared(const auto& distance) const {
    return distance.squared() * (1 / (bandwidth * bandwidth));
  }

 private:
  void Absorb(const auto& box, const auto& part, const ReferenceStat& added,
              ReferenceStat& stat) const {
    if (added.share == 0) return;
    Eigen::Vector3d step = added.mean - stat.mean;
    for (int i = 0; i < Min(box.dimensions(), kAxes); ++i) {
      step[i] += (part.low(i) - box.low(i)) / bandwidth;
    }
    const double share = stat.share + added.share;
    const double old = stat.share / share;
    const double fresh = added.share / share;
    stat.covariance = old * stat.covariance + fresh * added.covariance +
                      old * fresh * step * step.transpose();
    stat.mean += fresh * step;
    stat.share = share;
  }

  void Complete(const auto& box, ReferenceStat& stat) const {
    Eigen::Vector3d reach = stat.mean;
    for (int i = 0; i < Min(box.dimensions(), kAxes); ++i) {
      reach[i] =
          Max(reach[i], (box.high(i) - box.low(i)) / bandwidth - reach[i]);
    }
    stat.log_share = std::log(stat.share);
    stat.cubes = reach.norm() * stat.covariance.trace();
  }
};

template <bool kOnSphere>
struct KdeInSpace : KdeMoments {
  static constexpr int kDimensions = kOnSphere ? 3 : 0;

  auto Excess(const auto& distance) const {
    if constexpr (kOnSphere) {
      return ArcExcess(distance.squared()) * (1 / (bandwidth * bandwidth));
    } else {
      return -0.0;  // The compiler drops an addition of this zero.
    }
  }

  auto MiddleExcess(const auto& query, const auto& reference) const {
    return (Excess(MinDistance(query, reference)) +
            Excess(MaxDistance(query, reference))) /
           2;
  }
};

// A node may err by half the budget times its share of a lower bound on the
// density, or times the least that it adds itself. Either sums to the density.
template <bool kOnSphere>
struct GaussianRule : KdeInSpace<kOnSphere> {
  using Base = KdeInSpace<kOnSphere>;
  using Base::bandwidth, Base::Excess, Base::kAxes, Base::Squared;
  // An exponent and a sum, which stand for exp(exponent) * sum.
  using Result = std::array<double, 2>;
  using Bound = double;  // Minus the logarithm of the sum so far.
  static constexpr bool kSelfContained = true;

  double budget;
  bool rough;  // RoughExp will do.
  double log_half_budget = std::log(budget / 2);

  void Start(const auto& /*query*/, auto& result) const {
    result[0] = std::numeric_limits<double>::lowest();
  }

  auto BoundOf(const auto& /*query*/, const auto& result) const {
    return -LogOf(result);
  }

  auto Score(const auto& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    const auto most = MaxDistance(query, reference);
    const std::array excess = {Excess(least), Excess(most)};
    const auto near = Squared(least) + excess[0];
    const auto far = Squared(most) + excess[1];
    // Errors and allowances are in units of the node's highest kernel value.
    const auto room = near / 2 - query.bound();
    const auto allowance =
        budget / 2 * RoughExp(Min(Max(room, (near - far) / 2), 700));
    auto error = reference.dimensions() > kAxes
                     ? (far - near) / 4
                     : Sqrt(far) * Max(far, 3) * (reference.stat().cubes / 6);
    if constexpr (kOnSphere) error += (excess[1] - excess[0]) / 4;
    const double share = reference.stat().share;
    return PruneIf(room + log_half_budget >= 0 || share == 0)
        .OrSummarizeIf(error <= allowance && most < this->one_image &&
                       share > 1e20 * Base::kLeastShare);
  }

  // By Taylor's series about the mean, to second order.
  void Summarize(const auto& query, const auto& reference, auto& result) const {
    const auto& stat = reference.stat();
    if (reference.dimensions() > kAxes) {
      const Reals squares = Squared(MinDistance(query, reference)) +
                            Squared(MaxDistance(query, reference));
      return Add(stat.log_share - squares / 4, 1, result);
    }
    const auto [squared, spread] = this->ToMean(query, reference);
    Add(stat.log_share - (squared + this->MiddleExcess(query, reference)) / 2,
        1 + (spread - stat.covariance.trace()) / 2, result);
  }

  void BaseCase(const auto& pair, auto& result) const {
    Reals exponent =
        MulAdd(pair.distance.squared(), -0.5 / (bandwidth * bandwidth),
               pair.reference[kLogShare]);
    if constexpr (kOnSphere) exponent -= Excess(pair.distance) * 0.5;
    Add(exponent, 1, result);
  }

  void Finish(const auto& /*query*/, auto& result) const {
    result = {LogOf(result), 1};
  }

 private:
  // A sum that has had any term is about 1 or more.
  static Reals LogOf(const auto& result) {
    return Select(result[1] > 1e-100, result[0] + Log(result[1]), -kInfinity);
  }

  void Add(const Reals& exponent, const Reals& factor, auto& result) const {
    auto& [scale, sum] = result;
    if (Any(exponent - scale > 30)) [[unlikely]] {
      sum *= Exp(scale - Max(scale, exponent));
      scale = Max(scale, exponent);
    }
    sum +=
        factor * (rough ? RoughExp(exponent - scale) : Exp(exponent - scale));
  }
};

// The same, but each query's sum starts from a part that is known already.
struct GaussianRestRule : GaussianRule<false> {
  static constexpr Column<"log of known sum"> kLogKnown{};
  using QueryColumns = Columns<kLogKnown>;
  // Beside a sum so large, every reference is pruned.
  static constexpr double kSkipped = 1e3;

  void Start(const auto& query, auto& result) const {
    const Reals known = query[kLogKnown];
    result = {Max(known, std::numeric_limits<double>::lowest()),
              Select(known > -kInfinity, 1.0, 0.0)};
  }
};

// Wholly inside the support, a node's moments give its sum exactly.
template <bool kOnSphere>
struct EpanechnikovRule : KdeInSpace<kOnSphere> {
  using Base = KdeInSpace<kOnSphere>;
  using Base::bandwidth, Base::Excess, Base::kAxes, Base::Squared;
  using ReferenceColumns = Columns<kLogShare, kShare>;
  using Result = double;
  static constexpr bool kSelfContained = true;

  double budget;
  Radius support{bandwidth};  // On the sphere, it must be given in degrees.

  auto Score(const auto& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    const auto most = MaxDistance(query, reference);
    const auto excess = Excess(most);
    const auto error = Select(reference.dimensions() > kAxes,
                              (Squared(most) - Squared(least)) / 2,
                              1e-14 + (excess - Excess(least)) / 2);
    return PruneIf(least >= support || reference.stat().share == 0)
        .OrSummarizeIf(error < Max(budget, 1e-12) *
                                   (1 - (Squared(most) + excess)) &&
                       most < support && most < this->one_image);
  }

  void Summarize(const auto& query, const auto& reference, auto& sum) const {
    const auto& stat = reference.stat();
    const Reals mean_square = reference.dimensions() > kAxes
                                  ? (Squared(MinDistance(query, reference)) +
                                     Squared(MaxDistance(query, reference))) /
                                        2
                                  : this->ToMean(query, reference)[0] +
                                        stat.covariance.trace() +
                                        this->MiddleExcess(query, reference);
    sum += stat.share * (1 - mean_square);
  }

  void BaseCase(const auto& pair, auto& sum) const {
    const double top = bandwidth * bandwidth;
    Reals height = (top - pair.distance.squared()) * (1 / top);
    if constexpr (kOnSphere) height = Max(height - Excess(pair.distance), 0);
    sum += Select(pair.distance < support, height * pair.reference[kShare], 0);
  }

  void Finish(const auto& /*query*/, auto& sum) const {
    sum = Map(sum, [](double value) { return std::log(value); });
  }
};

}  // namespace copse::internal
