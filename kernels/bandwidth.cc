#include "copse/kernels/bandwidth.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numbers>

#include "copse/kernels/internal/ball.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"
#include "copse/kernels/knn.h"

namespace copse {
namespace {

// Means by weight over the points of all ranks.
class WeightedMean {
 public:
  explicit WeightedMean(const KdTree& tree) : context_(tree.context()) {
    const KdTree weighted = internal::WithWeights(tree, false);
    shares_ = internal::Evaluated<Eigen::ArrayXd>(
        context_,
        weighted.owned_values(kWeight) / internal::HeaviestOf(weighted));
    shares_ /= AllReduce(context_, internal::SumOf(context_, shares_));
  }

  // Collective. `values` has one for each owned point.
  double Of(const auto& values) const {
    return AllReduce(
        context_,
        internal::SumOf(context_, (shares_ == 0).select(0, shares_ * values)));
  }
  double EffectiveCount() const { return 1 / Of(shares_); }

 private:
  Context context_;
  Eigen::ArrayXd shares_;
};

int FreeDimensions(const KdTree& tree) {
  return tree.space().on_sphere() ? 2 : tree.dimensions();
}

// Kernels smooth alike at bandwidths in the ratio of (R / m^2)^(1 / (d + 4)),
// where R is the integral of a kernel's square, and m its variance on an axis.
double EpanechnikovOverGaussian(int dimensions) {
  const double d = dimensions;
  return std::exp((std::log(2 * (d + 2) * (d + 4)) -
                   internal::LogBallVolume(dimensions, 1) +
                   d / 2 * std::log(4 * std::numbers::pi)) /
                  (d + 4));
}

double RuleOfThumb(const KdTree& tree, const WeightedMean& mean,
                   BandwidthMethod method, KernelFunction function) {
  const int d = FreeDimensions(tree);
  const double count = mean.EffectiveCount();
  double variance = 0;
  for (int axis = 0; axis < tree.dimensions(); ++axis) {
    const auto x = tree.owned_coordinates().col(axis).array() -
                   tree.bounding_box()(axis, 0);
    variance += mean.Of((x - mean.Of(x)).square()) / d * count / (count - 1);
  }
  const double n =
      method == BandwidthMethod::kScott ? count : count * (d + 2) / 4;
  return std::sqrt(variance) * std::pow(n, -1.0 / (d + 4)) *
         (tree.space().on_sphere() ? 180 / std::numbers::pi : 1) *
         (function == KernelFunction::kGaussian ? 1
                                                : EpanechnikovOverGaussian(d));
}

// The likelihood rises for as long as d h^2 is below the mean square of the
// distance to the nearest neighbour. So the search goes up from there, where
// densities are cheap, to the first peak.
double CrossValidated(const KdTree& tree, const WeightedMean& mean,
                      KernelFunction function, const RunOptions& options) {
  // Fixed steps, so that the errors of the densities seldom move the answer.
  constexpr int kStepsInDoubling = 8;
  constexpr double kTolerance = 1e-4;
  const Matrix<double> nearest = Knn(tree, tree, {1}, options).distances;
  const double least = std::sqrt(
      mean.Of(internal::Flat(nearest).array().square()) / FreeDimensions(tree));
  if (!(least >= 1e-149)) return 0;
  const auto bandwidth = [](int step) {
    return std::exp2(static_cast<double>(step) / kStepsInDoubling);
  };
  std::map<int, double> tried;
  const auto likelihood = [&](int step) {
    if (!tried.contains(step)) {
      tried[step] =
          mean.Of(Kde(tree, tree, {bandwidth(step), function, kTolerance, true},
                      options)
                      .array());
    }
    return tried[step];
  };
  int best = kStepsInDoubling * std::ilogb(least);
  // In a box or on the sphere, a flat density may be the likeliest.
  const double widest =
      4 *
      (tree.space().on_sphere()
           ? 180
           : (tree.bounding_box().col(1) - tree.bounding_box().col(0)).norm());
  while (bandwidth(best) < widest &&
         likelihood(best) <= likelihood(best + kStepsInDoubling)) {
    best += kStepsInDoubling;
  }
  for (int stride = kStepsInDoubling / 2; stride > 0; stride /= 2) {
    if (likelihood(best) < likelihood(best - stride)) {
      best -= stride;
    } else if (likelihood(best) < likelihood(best + stride)) {
      best += stride;
    }
  }
  return bandwidth(best);
}

}  // namespace

double ChooseBandwidth(const KdTree& points, BandwidthMethod method,
                       KernelFunction function, const RunOptions& options) {
  internal::RequireSameCall(
      "ChooseBandwidth",
      fmt::format("method = {}, function = {}", static_cast<int>(method),
                  static_cast<int>(function)),
      points, points);
  internal::RequireEuclidean("densities", points);
  const KdTree tree = points.InTreeOrder();
  const WeightedMean mean(tree);
  if (tree.size() < 2 || !(mean.EffectiveCount() > 1)) {
    throw InputError(
        "choosing a bandwidth takes two points or more that have weight");
  }
  const bool is_cross_validated = method == BandwidthMethod::kCrossValidation;
  const double chosen = is_cross_validated
                            ? CrossValidated(tree, mean, function, options)
                            : RuleOfThumb(tree, mean, method, function);
  if (chosen > 0) return chosen;
  throw InputError(is_cross_validated
                       ? "every point has a duplicate, so cross-validation "
                         "would choose a bandwidth of 0: use another method"
                       : "all points lie in one place, which gives no "
                         "bandwidth: give it as a number");
}

}  // namespace copse
