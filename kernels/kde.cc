#include "copse/kernels/kde.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "copse/framework/prepared_run.h"
#include "copse/framework/rows.h"
#include "copse/kernels/internal/ball.h"
#include "copse/kernels/internal/gauss_grid.h"
#include "copse/kernels/internal/kde_rules.h"
#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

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

// The tree with the logarithms of the values, less `offset`, as its kLogShare.
KdTree WithLogShares(KdTree tree, const Eigen::VectorXd& values,
                     double offset) {
  const auto logs =
      values.unaryExpr([=](double x) { return std::log(x) - offset; });
  tree.SetOwnedValues(internal::kLogShare, internal::Evaluated<Eigen::VectorXd>(
                                               tree.context(), logs));
  return tree;
}

Radius HalfOfShortestSide(const Space& space) {
  double shortest = kInfinity;
  for (const double side : space.sides()) {
    if (side > 0) shortest = std::min(shortest, side);
  }
  return Radius(shortest / 2);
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
    return 2 * std::log(width) +
           std::log(internal::SphereIntegral(width * kRadiansPerDegree,
                                             is_gaussian ? 9 : 1, kernel));
  }
  return is_gaussian
             ? dimensions * std::log(width * std::sqrt(2 * std::numbers::pi))
             : internal::LogBallVolume(dimensions, width) -
                   std::log(dimensions / 2.0 + 1);
}

using Evaluation =
    std::function<Eigen::VectorXd(const KdTree&, const RunOptions&)>;

// Gives the first column of the rule's results, less an offset.
template <class Rule>
Evaluation EvaluationBy(const Rule& rule, const KdTree& sources,
                        double offset) {
  return [=, search = PreparedSearch(rule, sources)](
             const KdTree& queries, const RunOptions& options) {
    const auto sums = search.Run(rule, queries, options);
    return internal::Evaluated<Eigen::VectorXd>(queries.context(),
                                                sums.col(0).array() - offset);
  };
}

// The error that a rule may spend. The running sums that bound the density may
// themselves be too high by the tolerance, and the exponentials in `Score` are
// rough.
struct Budget {
  explicit Budget(double tolerance)
      : is_rough(tolerance >= 25 * kRoughExpError),
        error(std::max(1e-15,
                       0.999 * (tolerance - (is_rough ? kRoughExpError : 0)) /
                           (1 + tolerance))) {}

  bool is_rough;
  double error;
};

// Takes the crowded references from a grid, and adds the others by the usual
// rule. Far from all references, the grid's error may be too large a share of
// the density. Those queries are then done again without it.
class GriddedDensity {
 public:
  // Of the tolerance.
  static constexpr double kGridShare = 0.45;

  GriddedDensity(const KdTree& references, const Eigen::VectorXd& shares,
                 internal::GaussGrid grid,
                 const internal::KdeInSpace<false>& moments, double tolerance,
                 double log_mass)
      : grid_(std::move(grid)),
        tolerance_(tolerance),
        log_mass_(log_mass),
        rest_rule_(RuleFor(moments, 0.4 * tolerance)),
        whole_rule_(RuleFor(moments, tolerance)),
        rest_(rest_rule_,
              WithLogShares(references,
                            internal::Evaluated<Eigen::VectorXd>(
                                references.context(), shares - grid_.shares()),
                            0)),
        whole_(whole_rule_, WithLogShares(references, shares, 0)) {}

  Eigen::VectorXd operator()(const KdTree& queries,
                             const RunOptions& options) const {
    const Context& context = queries.context();
    const auto for_each_query = [&](auto value) {
      return internal::VectorOf(context, queries.owned_points(), value);
    };
    const auto add = [&, unreported = internal::WithoutProgress(options)](
                         const auto& search, const Rule& rule, auto known) {
      KdTree owned = queries.InTreeOrder();
      owned.SetOwnedValues(Rule::kLogKnown, for_each_query(known));
      return search.Run(rule, owned, unreported);
    };
    const Eigen::VectorXd gridded = grid_.SumsAt(queries, options);
    const Matrix<double> sums = add(rest_, rest_rule_, [&](auto i) {
      const double own = rest_rule_.self_pairs ? 0 : grid_.shares()[i];
      return std::log(Max(gridded[i] - own, 0));
    });
    Eigen::VectorXd logs = for_each_query([&](auto i) {
      const double error = kGridShare * tolerance_ * gridded[i] + grid_.floor();
      return error <= 0.55 * tolerance_ * Exp(sums(i, 0))
                 ? sums(i, 0) - log_mass_
                 : NAN;
    });
    if (AllReduce(context, internal::CountOf(context, logs.array().isNaN())) >
        0) {
      const Matrix<double> again = add(whole_, whole_rule_, [&](auto i) {
        return std::isnan(logs[i]) ? -kInfinity : Rule::kSkipped;
      });
      internal::Assign(
          context, logs,
          logs.array().isNaN().select(again.col(0).array() - log_mass_, logs));
    }
    return AsResultRows(queries, std::move(logs));
  }

 private:
  using Rule = internal::GaussianRestRule;

  static Rule RuleFor(const internal::KdeInSpace<false>& moments,
                      double tolerance) {
    const Budget budget(tolerance);
    return {{moments, budget.error, budget.is_rough}};
  }

  internal::GaussGrid grid_;
  double tolerance_;
  double log_mass_;
  Rule rest_rule_;
  Rule whole_rule_;
  PreparedSearch<Rule> rest_;
  PreparedSearch<Rule> whole_;
};

template <bool kOnSphere>
Evaluation PrepareDensity(const KdTree& references, const Shares& shares,
                          const KdeParameters& parameters,
                          double queries_per_reference) {
  const auto& [bandwidth, function, tolerance, leave_one_out] = parameters;
  const double log_whole = std::log(shares.whole);
  const double log_mass = LogKernelMass(references, parameters);
  const auto [rough, budget] = Budget(tolerance);
  const internal::KdeInSpace<kOnSphere> moments{
      {kOnSphere ? bandwidth * kRadiansPerDegree : bandwidth,
       HalfOfShortestSide(references.space()), !leave_one_out}};
  if constexpr (!kOnSphere) {
    // The shares of the tolerance leave room for its square only up to this.
    const double small = std::min(tolerance, 0.02);
    if (function == KernelFunction::kGaussian && shares.whole == 1) {
      if (auto grid = internal::GaussGrid::Of(
              references, shares.values,
              {bandwidth, GriddedDensity::kGridShare * small,
               queries_per_reference})) {
        return GriddedDensity(references, shares.values, std::move(*grid),
                              moments, small, log_mass);
      }
    }
  }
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

Evaluation PrepareKde(const KdTree& references, const KdeParameters& parameters,
                      double queries_per_reference) {
  CheckKde(references, parameters);
  Shares shares = SharesOf(references);
  Evaluation sums =
      (references.space().on_sphere()
           ? PrepareDensity<true>
           : PrepareDensity<false>)(references, shares, parameters,
                                    queries_per_reference);
  if (!parameters.leave_one_out) return sums;
  return [references, shares = std::move(shares), sums = std::move(sums)](
             const KdTree& queries, const RunOptions& options) {
    Together(references.context(), [&] {
      if (queries != references)
        throw InputError("leave-one-out is for one set of points");
    });
    Eigen::VectorXd log_density = sums(queries, options);
    internal::Assign(queries.context(), log_density,
                     log_density - LogShareOfOthers(queries, shares));
    return log_density;
  };
}

}  // namespace

PreparedKde::PreparedKde(const KdTree& references,
                         const KdeParameters& parameters)
    : run_(PrepareKde(references, parameters, 1)) {}

Eigen::VectorXd Kde(const KdTree& queries, const KdTree& references,
                    const KdeParameters& parameters,
                    const RunOptions& options) {
  internal::RequireSameCall("Kde", "its trees", queries, references);
  const double queries_per_reference =
      static_cast<double>(queries.size() + 1) /
      static_cast<double>(references.size() + 1);
  return PrepareKde(references, parameters, queries_per_reference)(queries,
                                                                   options);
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
