#include "copse/kernels/kde.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "copse/framework/rows.h"
#include "copse/kernels/internal/ball.h"
#include "copse/kernels/internal/kde_rules.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

void CheckKde(const KdTree& queries, const KdTree& references,
              const KdeParameters& parameters) {
  internal::RequireSet("bandwidth", parameters.bandwidth);
  if (!(parameters.bandwidth >= 1e-150 && parameters.bandwidth <= 1e150)) {
    throw InputError(
        fmt::format("the bandwidth must be from 1e-150 to 1e150, not {}",
                    parameters.bandwidth));
  }
  if (!(parameters.tolerance >= 0 && parameters.tolerance < 1)) {
    throw InputError(
        fmt::format("the tolerance must be 0 or more and below 1, not {}",
                    parameters.tolerance));
  }
  if (parameters.leave_one_out && queries != references) {
    throw InputError("leave-one-out is for one set of points");
  }
  if (references.space().on_sphere()) {
    throw InputError("a density cannot be estimated on the sphere");
  }
}

// Of the owned points, as shares of all weight.
Eigen::VectorXd SharesOf(const KdTree& tree) {
  const auto larger = [](double a, double b) { return std::max(a, b); };
  const KdTree weighted = internal::WithWeights(tree, false);
  Eigen::VectorXd shares = weighted.owned_values(kWeight);
  const double heaviest = AllReduce(
      tree.context(), shares.size() > 0 ? shares.maxCoeff() : 0, larger);
  if (heaviest == 0 && tree.size() > 0) {
    throw InputError("the weights are all zero, so there is no density");
  }
  shares /= heaviest;  // So that the sum cannot overflow.
  return shares / AllReduce(tree.context(), shares.sum());
}

// For each given point, the logarithm of the others' share. A point with most
// of the weight has the others summed, as a difference would cancel.
Eigen::VectorXd LogShareOfOthers(const KdTree& tree,
                                 const Eigen::ArrayXd& shares) {
  const auto is_most = shares > 0.75;
  const double rest =
      AllReduce(tree.context(), is_most.select(0, shares).sum());
  // With no others the sum is empty, and stays minus infinity.
  const Eigen::VectorXd others =
      is_most.select(rest > 0 ? rest : 1, 1 - shares).log();
  return PlaceRows(tree.context(), others, tree.owned_ids(),
                   tree.given_points());
}

Radius HalfOfShortestSide(const Space& space) {
  double shortest = kInfinity;
  for (const double side : space.sides()) {
    if (side > 0) shortest = std::min(shortest, side);
  }
  return Radius(shortest / 2);
}

}  // namespace

Eigen::VectorXd Kde(const KdTree& queries, const KdTree& references,
                    const KdeParameters& parameters,
                    const RunOptions& options) {
  CheckKde(queries, references, parameters);
  const auto& [bandwidth, function, tolerance, leave_one_out] = parameters;
  const Eigen::VectorXd shares = SharesOf(references);
  KdTree sources = references;
  sources.SetOwnedValues(internal::kLogShare, shares.unaryExpr([](double x) {
    return std::log(x);
  }));

  // The running sums that bound the density may themselves be too high by the
  // tolerance, and the exponentials in `Score` are rough.
  const bool rough = tolerance >= 25 * kRoughExpError;
  const double budget =
      std::max(1e-15, 0.999 * (tolerance - (rough ? kRoughExpError : 0)) /
                          (1 + tolerance));
  const internal::KdeMoments moments{
      bandwidth, HalfOfShortestSide(references.space()), !leave_one_out};
  const int dimensions = references.dimensions();
  Eigen::VectorXd log_density;
  if (function == KernelFunction::kGaussian) {
    log_density = Run(internal::GaussianRule{moments, budget, rough}, queries,
                      sources, options)
                      .col(0);
    log_density.array() -=
        dimensions * std::log(bandwidth * std::sqrt(2 * std::numbers::pi));
  } else {
    sources.SetOwnedValues(internal::EpanechnikovRule::kShare, shares);
    log_density = Run(internal::EpanechnikovRule{moments, budget}, queries,
                      sources, options);
    log_density.array() += std::log(dimensions / 2.0 + 1) -
                           internal::LogBallVolume(dimensions, bandwidth);
  }
  if (leave_one_out) log_density -= LogShareOfOthers(references, shares);
  return log_density;
}

Eigen::VectorXd Kde(const Context& context, const Points& points,
                    const KdeParameters& parameters,
                    const KernelOptions& options) {
  const KdTree tree =
      internal::BuildWeighted(context, points, options.weights, options.tree);
  return Kde(tree, tree, parameters, options.run);
}

}  // namespace copse
