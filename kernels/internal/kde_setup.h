#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "copse/kernels/internal/kde_rules.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/kde.h"

// What each way of estimating a density needs before it can run a rule.
namespace copse::internal {

inline constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// Gives the logarithm of the density at each query.
using DensityEvaluation =
    std::function<Eigen::VectorXd(const KdTree&, const RunOptions&)>;

// The tree with the logarithms of the values, less `offset`, as its kLogShare.
inline KdTree WithLogShares(KdTree tree, const Eigen::VectorXd& values,
                            double offset) {
  const auto logs =
      values.unaryExpr([=](double x) { return std::log(x) - offset; });
  tree.SetOwnedValues(kLogShare,
                      Evaluated<Eigen::VectorXd>(tree.context(), logs));
  return tree;
}

inline Radius HalfOfShortestSide(const Space& space) {
  double shortest = kInfinity;
  for (const double side : space.sides()) {
    if (side > 0) shortest = std::min(shortest, side);
  }
  return Radius(shortest / 2);
}

// The error that a rule may spend. The running sums that bound the density may
// themselves be too high by the tolerance, and the exponentials in `Score` are
// rough.
struct ErrorBudget {
  explicit ErrorBudget(double tolerance)
      : is_rough(tolerance >= 25 * kRoughExpError),
        error(std::max(1e-15,
                       0.999 * (tolerance - (is_rough ? kRoughExpError : 0)) /
                           (1 + tolerance))) {}

  bool is_rough;
  double error;
};

template <bool kOnSphere>
KdeInSpace<kOnSphere> MomentsFor(const KdTree& references,
                                 const KdeParameters& parameters) {
  return {{parameters.bandwidth * (kOnSphere ? kRadiansPerDegree : 1),
           HalfOfShortestSide(references.space()), !parameters.leave_one_out}};
}

}  // namespace copse::internal
