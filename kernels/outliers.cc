#include "copse/kernels/outliers.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/nearest_rule.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"
#include "copse/kernels/knn.h"
#include "copse/trees/standardize.h"

namespace copse {
namespace {

Eigen::VectorXd MeanDistances(const KdTree& points, std::int64_t k,
                              const RunOptions& options) {
  const auto trees = internal::Magnify(
      points, points, {.reports_distances = true, .orders_neighbors = true});
  Eigen::VectorXd means = Run(internal::MeanDistanceRule{{k}}, trees.queries,
                              trees.references, options);
  trees.UnscaleDistances(means);
  return means;
}

// The deviation is that of a sample, as in Open3D and PCL.
double AboveTheMean(const Context& context, const Eigen::VectorXd& scores,
                    double deviations) {
  const auto count = static_cast<double>(AllReduce(context, scores.size()));
  if (count == 0) return 0;
  // The scores may be beyond the limit on coordinates, which this keeps to.
  constexpr double kShrink = 0x1p-16;
  const Space scales = StandardizedSpace(
      context, internal::Evaluated<Eigen::VectorXd>(context, scores * kShrink));
  const double mean = scales.means()[0] / kShrink;
  if (AllReduce(context, internal::CountOf(context, scores.array() != mean)) ==
      0) {
    return mean;
  }
  return mean + deviations * scales.deviations()[0] / kShrink *
                    std::sqrt(count / (count - 1));
}

Eigen::VectorXd LocalOutlierFactors(const KdTree& points, std::int64_t k,
                                    const RunOptions& options) {
  // It keeps the density of duplicates finite.
  constexpr double kLeastReach = 1e-10;
  const Context& context = points.context();
  const KdTree tree = points.InTreeOrder();
  const Neighbors nearest = Knn(tree, tree, {k}, options);
  // For each owned point, the mean of term(point, place, value) over its
  // neighbours' values.
  const auto mean_of = [&](const auto& values, auto term) {
    const Eigen::VectorXd theirs = LookUpRows(
        context,
        internal::ById(tree,
                       internal::Evaluated<Eigen::VectorXd>(context, values)),
        internal::Flat(nearest.indices));
    return internal::VectorOf(context, tree.rows(), [&](std::int64_t i) {
      double sum = 0;
      for (std::int64_t place = 0; place < k; ++place)
        sum += term(i, place, theirs[i * k + place]);
      return sum / static_cast<double>(k);
    });
  };
  Eigen::VectorXd densities = mean_of(
      nearest.distances.col(k - 1), [&](auto i, auto place, double last) {
        return std::max(nearest.distances(i, place), last);
      });
  internal::Assign(context, densities,
                   (densities.array() + kLeastReach).inverse());
  return AsResultRows(points,
                      mean_of(densities, [&](auto i, auto, double density) {
                        return density / densities[i];
                      }));
}

}  // namespace

OutlierResults Outliers(const KdTree& points,
                        const OutlierParameters& parameters,
                        const RunOptions& options) {
  const std::int64_t k = parameters.k;
  const bool is_statistical = parameters.method == OutlierMethod::kStatistical;
  const double threshold =
      parameters.threshold.value_or(is_statistical ? 2 : 1.5);
  internal::RequireSameCall(
      "Outliers",
      fmt::format("k = {}, method = {}, threshold = {}", k,
                  is_statistical ? "statistical" : "lof", threshold),
      points, points);
  internal::RequireOthers(k, 1, points);
  internal::RequireLength("threshold", threshold);
  const Context& context = points.context();
  Eigen::VectorXd scores = is_statistical
                               ? MeanDistances(points, k, options)
                               : LocalOutlierFactors(points, k, options);
  const double cutoff =
      is_statistical ? AboveTheMean(context, scores, threshold) : threshold;
  auto outlier = internal::Evaluated<Eigen::VectorX<std::int64_t>>(
      context, (scores.array() > cutoff).cast<std::int64_t>());
  return {std::move(scores), std::move(outlier), cutoff};
}

OutlierResults Outliers(const Context& context, const Points& points,
                        const OutlierParameters& parameters,
                        const KernelOptions& options) {
  return Outliers(internal::BuildUnweighted(context, points, options),
                  parameters, options.run);
}

}  // namespace copse
