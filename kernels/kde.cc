#include "copse/kernels/kde.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "copse/framework/prepared_run.h"
#include "copse/framework/rows.h"
#include "copse/kernels/internal/ball.h"
#include "copse/kernels/internal/gauss_grid.h"
#include "copse/kernels/internal/gauss_lattice.h"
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

template <bool kOnSphere>
internal::KdeInSpace<kOnSphere> MomentsFor(const KdTree& references,
                                           const KdeParameters& parameters) {
  return {{parameters.bandwidth * (kOnSphere ? kRadiansPerDegree : 1),
           HalfOfShortestSide(references.space()), !parameters.leave_one_out}};
}

using RestRule = internal::GaussianRestRule;

RestRule RestRuleFor(const internal::KdeInSpace<false>& moments,
                     double tolerance) {
  const Budget budget(tolerance);
  return {{moments, budget.error, budget.is_rough}};
}

// For each owned query, the logarithm of a sum that starts at
// exp(known(query)).
Matrix<double> AddToKnown(const PreparedSearch<RestRule>& search,
                          const RestRule& rule, const KdTree& queries,
                          const RunOptions& options, auto known) {
  KdTree owned = queries.InTreeOrder();
  owned.SetOwnedValues(
      RestRule::kLogKnown,
      internal::VectorOf(queries.context(), queries.owned_points(), known));
  return search.Run(rule, owned, options);
}

std::int64_t CountMissing(const Context& context, const Eigen::VectorXd& logs) {
  return AllReduce(context, internal::CountOf(context, logs.array().isNaN()));
}

// Far from all references, the error of a grid or a lattice may be too large a
// share of the density. Those owned queries have NaN, and are done again here.
void FillMissing(const PreparedSearch<RestRule>& whole, const RestRule& rule,
                 const KdTree& queries, const RunOptions& options,
                 double log_mass, Eigen::VectorXd& logs) {
  const Matrix<double> again =
      AddToKnown(whole, rule, queries, options, [&](auto i) {
        return std::isnan(logs[i]) ? -kInfinity : RestRule::kSkipped;
      });
  internal::Assign(
      queries.context(), logs,
      logs.array().isNaN().select(again.col(0).array() - log_mass, logs));
}

// The shares of the tolerance leave room for its square only up to this.
constexpr double kLargestSharedTolerance = 0.02;

// Takes the crowded references from a grid, and adds the others by the usual
// rule.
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
        rest_rule_(RestRuleFor(moments, 0.4 * tolerance)),
        whole_rule_(RestRuleFor(moments, tolerance)),
        rest_(rest_rule_,
              WithLogShares(references,
                            internal::Evaluated<Eigen::VectorXd>(
                                references.context(), shares - grid_.shares()),
                            0)),
        whole_(whole_rule_, WithLogShares(references, shares, 0)) {}

  Eigen::VectorXd operator()(const KdTree& queries,
                             const RunOptions& options) const {
    const Context& context = queries.context();
    const Eigen::VectorXd gridded = grid_.SumsAt(queries, options);
    const RunOptions unreported = internal::WithoutProgress(options);
    const Matrix<double> sums =
        AddToKnown(rest_, rest_rule_, queries, unreported, [&](auto i) {
          const double own = rest_rule_.self_pairs ? 0 : grid_.shares()[i];
          return std::log(Max(gridded[i] - own, 0));
        });
    Eigen::VectorXd logs =
        internal::VectorOf(context, gridded.size(), [&](auto i) {
          const double error =
              kGridShare * tolerance_ * gridded[i] + grid_.floor();
          return error <= 0.55 * tolerance_ * Exp(sums(i, 0))
                     ? sums(i, 0) - log_mass_
                     : NAN;
        });
    if (CountMissing(context, logs) > 0)
      FillMissing(whole_, whole_rule_, queries, unreported, log_mass_, logs);
    return AsResultRows(queries, std::move(logs));
  }

 private:
  internal::GaussGrid grid_;
  double tolerance_;
  double log_mass_;
  RestRule rest_rule_;
  RestRule whole_rule_;
  PreparedSearch<RestRule> rest_;
  PreparedSearch<RestRule> whole_;
};

// Returns nothing if lattices do not serve these points, or miss many queries.
std::optional<Eigen::VectorXd> LatticeDensity(const KdTree& queries,
                                              const KdTree& references,
                                              const Shares& shares,
                                              const KdeParameters& parameters,
                                              const RunOptions& options) {
  if (parameters.function != KernelFunction::kGaussian || shares.whole != 1)
    return std::nullopt;
  const Context& context = queries.context();
  constexpr double kLatticeShare = 0.8;
  const double tolerance =
      std::min(parameters.tolerance, kLargestSharedTolerance);
  const auto sums =
      internal::SumOnLattices(queries, references, shares.values,
                              parameters.bandwidth, kLatticeShare * tolerance);
  if (!sums) return std::nullopt;
  const double log_mass = LogKernelMass(references, parameters);
  Eigen::VectorXd logs =
      internal::VectorOf(context, sums->values.size(), [&](auto i) {
        const double all = sums->values[i];
        const double sum =
            all - (parameters.leave_one_out ? shares.values[i] : 0);
        const double error = kLatticeShare * tolerance * all + sums->floor;
        return sum > 0 && error <= 0.95 * tolerance * sum
                   ? std::log(sum) - log_mass
                   : NAN;
      });
  if (CountMissing(context, logs) > queries.size() / 64) return std::nullopt;
  // Even with none missing, a run checks the trees and reports to the options.
  const RestRule rule =
      RestRuleFor(MomentsFor<false>(references, parameters), tolerance);
  FillMissing({rule, WithLogShares(references, shares.values, 0)}, rule,
              queries, options, log_mass, logs);
  return AsResultRows(queries, std::move(logs));
}

template <bool kOnSphere>
Evaluation PrepareDensity(const KdTree& references, const Shares& shares,
                          const KdeParameters& parameters,
                          double queries_per_reference) {
  const auto& [bandwidth, function, tolerance, leave_one_out] = parameters;
  const double log_whole = std::log(shares.whole);
  const double log_mass = LogKernelMass(references, parameters);
  const auto [rough, budget] = Budget(tolerance);
  const auto moments = MomentsFor<kOnSphere>(references, parameters);
  if constexpr (!kOnSphere) {
    const double small = std::min(tolerance, kLargestSharedTolerance);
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

Evaluation PrepareInSpace(const KdTree& references, const Shares& shares,
                          const KdeParameters& parameters,
                          double queries_per_reference) {
  return (references.space().on_sphere()
              ? PrepareDensity<true>
              : PrepareDensity<false>)(references, shares, parameters,
                                       queries_per_reference);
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
    if (auto logs =
            LatticeDensity(queries, references, shares, parameters, options))
      return std::move(*logs);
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
