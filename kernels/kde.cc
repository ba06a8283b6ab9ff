#include "copse/kernels/kde.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "copse/framework/prepared_run.h"
#include "copse/framework/rows.h"
#include "copse/kernels/internal/ball.h"
#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/smooth_density.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

using internal::DensityEvaluation;
using internal::WithLogShares;

void CheckKde(const KdTree& references, const KdeParameters& parameters) {
  internal::RequireSameCall(
      "Kde",
      fmt::format(
          "bandwidth = {}, function = {}, tolerance = {}, leave_one_out = {}",
          parameters.bandwidth,
          parameters.function == KernelFunction::kGaussian ? "gaussian"
                                                           : "epanechnikov",
          parameters.tolerance, parameters.leave_one_out),
      references, references);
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
  internal::RequireEuclidean("densities", references);
}

// The owned points' weights, scaled so that those of all ranks sum to `whole`.
// That is 1, unless the smallest shares would then underflow.
struct Shares {
  Eigen::VectorXd values;
  double whole;
};

Shares SharesOf(const KdTree& tree) {
  const Context& context = tree.context();
  const KdTree weighted = internal::WithWeights(tree, false);
  const auto weights = weighted.owned_values(kWeight);
  const internal::Magnitudes range = internal::MagnitudesOf(context, weights);
  if (range.largest == 0 && tree.size() > 0) {
    throw InputError("the weights are all zero, so there is no density");
  }
  if (range.smallest * 1e250 < range.largest * 1e-250) {
    throw InputError(
        fmt::format("the weights {} and {} differ by more than the limit, a "
                    "factor of 1e500",
                    range.smallest, range.largest));
  }
  Shares shares{{}, range.smallest < range.largest * 1e-240 ? 0x1p960 : 1};
  // Dividing by the heaviest keeps the sum from overflowing. The order of the
  // steps keeps each of them in range.
  const double before = range.largest > 1 ? 1 : shares.whole;
  const auto scaled =
      weights * before / (range.largest / (shares.whole / before));
  const double sum = AllReduce(context, internal::SumOf(context, scaled));
  shares.values = internal::Evaluated<Eigen::VectorXd>(
      context, scaled / (sum / shares.whole));
  return shares;
}

// For each row of the tree, the logarithm of the others' share. A point with
// most of the weight has the others summed, as a difference would cancel.
Eigen::VectorXd LogShareOfOthers(const KdTree& tree, const Shares& shares) {
  const auto values = shares.values.array();
  const auto is_most = values > 0.75 * shares.whole;
  const double rest =
      AllReduce(tree.context(),
                internal::SumOf(tree.context(), is_most.select(0, values)));
  // With no others the sum is empty, and stays minus infinity.
  return AsResultRows(
      tree,
      internal::Evaluated<Eigen::VectorXd>(
          tree.context(),
          is_most.select(rest > 0 ? rest : 1, shares.whole - values).log() -
              std::log(shares.whole)));
}

// The logarithm of the integral of a kernel that is 1 at its peak.
double LogKernelMass(const KdTree& references,
                     const KdeParameters& parameters) {
  const double width = parameters.bandwidth;
  const int dimensions = references.dimensions();
  const bool is_gaussian = parameters.function == KernelFunction::kGaussian;
  if (references.space().on_sphere()) {
    const auto kernel = [&](double x) {
      return is_gaussian ? std::exp(-x * x / 2) : 1 - x * x;
    };
    return 2 * std::log(width) + std::log(internal::SphereIntegral(
                                     width * internal::kRadiansPerDegree,
                                     is_gaussian ? 9 : 1, kernel));
  }
  return is_gaussian
             ? dimensions * std::log(width * std::sqrt(2 * std::numbers::pi))
             : internal::LogBallVolume(dimensions, width) -
                   std::log(dimensions / 2.0 + 1);
}

// Gives the first column of the rule's results, less an offset.
template <class Rule>
DensityEvaluation EvaluationBy(const Rule& rule, const KdTree& sources,
                               double offset) {
  return [=, search = PreparedSearch(rule, sources)](
             const KdTree& queries, const RunOptions& options) {
    const auto sums = search.Run(rule, queries, options);
    return internal::Evaluated<Eigen::VectorXd>(queries.context(),
                                                sums.col(0).array() - offset);
  };
}

template <bool kOnSphere>
DensityEvaluation PrepareDensity(const KdTree& references, const Shares& shares,
                                 const KdeParameters& parameters) {
  const auto& [bandwidth, function, tolerance, leave_one_out] = parameters;
  const double log_whole = std::log(shares.whole);
  const double log_mass = LogKernelMass(references, parameters);
  const auto [rough, budget] = internal::ErrorBudget(tolerance);
  const auto moments = internal::MomentsFor<kOnSphere>(references, parameters);
  if (function == KernelFunction::kGaussian) {
    return EvaluationBy(
        internal::GaussianRule<kOnSphere>{moments, budget, rough},
        WithLogShares(references, shares.values, log_whole), log_mass);
  }
  // This rule sums plain shares, which must keep their scale until the end.
  KdTree sources = WithLogShares(references, shares.values, 0);
  sources.SetOwnedValues(internal::kShare, shares.values);
  return EvaluationBy(
      internal::EpanechnikovRule<kOnSphere>{moments, budget, Radius(bandwidth)},
      sources, log_mass + log_whole);
}

// Nothing, unless the density is one that a grid or lattices may serve.
std::optional<internal::GaussianSum> AsGaussianSum(
    const KdTree& references, const Shares& shares,
    const KdeParameters& parameters) {
  if (references.space().on_sphere() || shares.whole != 1 ||
      parameters.function != KernelFunction::kGaussian)
    return std::nullopt;
  return internal::GaussianSum{references, shares.values, parameters,
                               LogKernelMass(references, parameters)};
}

DensityEvaluation PrepareInSpace(const KdTree& references, const Shares& shares,
                                 const KdeParameters& parameters,
                                 double queries_per_reference) {
  if (const auto sum = AsGaussianSum(references, shares, parameters)) {
    if (auto on_grid = internal::PrepareOnGrid(*sum, queries_per_reference))
      return std::move(*on_grid);
  }
  return references.space().on_sphere()
             ? PrepareDensity<true>(references, shares, parameters)
             : PrepareDensity<false>(references, shares, parameters);
}

// Collective. Calls sum() for the densities, and allows for a point left out.
Eigen::VectorXd DensitiesBy(const KdTree& queries, const KdTree& references,
                            const Shares& shares, bool leave_one_out,
                            auto sum) {
  if (!leave_one_out) return sum();
  Together(references.context(), [&] {
    if (queries != references)
      throw InputError("leave-one-out is for one set of points");
  });
  Eigen::VectorXd log_density = sum();
  internal::Assign(queries.context(), log_density,
                   log_density - LogShareOfOthers(queries, shares));
  return log_density;
}

}  // namespace

PreparedKde::PreparedKde(const KdTree& references,
                         const KdeParameters& parameters) {
  CheckKde(references, parameters);
  Shares shares = SharesOf(references);
  run_ = PrepareInSpace(references, shares, parameters, 1);
  if (!parameters.leave_one_out) return;
  run_ = [references, shares = std::move(shares), sums = std::move(run_)](
             const KdTree& queries, const RunOptions& options) {
    return DensitiesBy(queries, references, shares, true,
                       [&] { return sums(queries, options); });
  };
}

Eigen::VectorXd Kde(const KdTree& queries, const KdTree& references,
                    const KdeParameters& parameters,
                    const RunOptions& options) {
  internal::RequireSameCall("Kde", "its trees", queries, references);
  CheckKde(references, parameters);
  const Shares shares = SharesOf(references);
  const auto sum = [&] {
    if (const auto gaussian = AsGaussianSum(references, shares, parameters)) {
      if (auto logs = internal::DensityOnLattices(*gaussian, queries, options))
        return std::move(*logs);
    }
    const double queries_per_reference =
        static_cast<double>(queries.size() + 1) /
        static_cast<double>(references.size() + 1);
    return PrepareInSpace(references, shares, parameters,
                          queries_per_reference)(queries, options);
  };
  return DensitiesBy(queries, references, shares, parameters.leave_one_out,
                     sum);
}

Eigen::VectorXd Kde(const Context& context, const Points& points,
                    const KdeParameters& parameters,
                    const KernelOptions& options) {
  const KdTree tree = internal::BuildWeighted(context, points, options);
  return Kde(tree, tree, parameters, options.run);
}

Eigen::VectorXd Kde(const Context& context, const Points& queries,
                    const Points& references, const KdeParameters& parameters,
                    const KernelOptions& options) {
  const auto [first, second] = internal::BuildBoth(
      context, queries, references, options, internal::Weighable::kReferences);
  return Kde(first, second, parameters, options.run);
}

}  // namespace copse
