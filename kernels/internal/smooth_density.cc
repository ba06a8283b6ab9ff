#include "copse/kernels/internal/smooth_density.h"

#include <utility>
#include <vector>

#include "copse/framework/prepared_run.h"
#include "copse/kernels/internal/gauss_grid.h"
#include "copse/kernels/internal/gauss_lattice.h"
#include "copse/kernels/internal/parameter_checks.h"

namespace copse::internal {
namespace {

using RestRule = GaussianRestRule;

RestRule RestRuleFor(const KdeInSpace<false>& moments, double tolerance) {
  const ErrorBudget budget(tolerance);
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
      VectorOf(queries.context(), queries.owned_points(), known));
  return search.Run(rule, owned, options);
}

std::int64_t CountMissing(const Context& context, const Eigen::VectorXd& logs) {
  return AllReduce(context, CountOf(context, logs.array().isNaN()));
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
  Assign(queries.context(), logs,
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
                 GaussGrid grid, const KdeInSpace<false>& moments,
                 double tolerance, double log_mass)
      : grid_(std::move(grid)),
        tolerance_(tolerance),
        log_mass_(log_mass),
        rest_rule_(RestRuleFor(moments, 0.4 * tolerance)),
        whole_rule_(RestRuleFor(moments, tolerance)),
        rest_(rest_rule_,
              WithLogShares(references,
                            Evaluated<Eigen::VectorXd>(references.context(),
                                                       shares - grid_.shares()),
                            0)),
        whole_(whole_rule_, WithLogShares(references, shares, 0)) {}

  Eigen::VectorXd operator()(const KdTree& queries,
                             const RunOptions& options) const {
    const Context& context = queries.context();
    const Eigen::VectorXd gridded = grid_.SumsAt(queries, options);
    const RunOptions unreported = WithoutProgress(options);
    const Matrix<double> sums =
        AddToKnown(rest_, rest_rule_, queries, unreported, [&](auto i) {
          const double own = rest_rule_.self_pairs ? 0 : grid_.shares()[i];
          return std::log(Max(gridded[i] - own, 0));
        });
    Eigen::VectorXd logs = VectorOf(context, gridded.size(), [&](auto i) {
      const double error = kGridShare * tolerance_ * gridded[i] + grid_.floor();
      return error <= 0.55 * tolerance_ * Exp(sums(i, 0))
                 ? sums(i, 0) - log_mass_
                 : NAN;
    });
    if (CountMissing(context, logs) > 0)
      FillMissing(whole_, whole_rule_, queries, unreported, log_mass_, logs);
    return AsResultRows(queries, std::move(logs));
  }

 private:
  GaussGrid grid_;
  double tolerance_;
  double log_mass_;
  RestRule rest_rule_;
  RestRule whole_rule_;
  PreparedSearch<RestRule> rest_;
  PreparedSearch<RestRule> whole_;
};

// A run of it only checks the trees and the options, and reports to those.
struct EmptyRule {
  using Result = double;
  static constexpr bool kSelfContained = true;

  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return PruneIf(true);
  }
  void BaseCase(const auto& /*pair*/, auto& /*sum*/) const {}
};

// The lower the sums that lattices must get right, the finer they are. So the
// first try is for a hundredth of the mean sum in the references' box, and the
// second for the share of one average reference.
std::vector<double> LeastSumsToTry(const KdTree& references, double bandwidth) {
  const auto box = references.bounding_box();
  const double kernels = ((box.col(1) - box.col(0)).array() /
                          (bandwidth * std::sqrt(2 * std::numbers::pi)))
                             .max(1)
                             .prod();
  const double lowest = 1 / static_cast<double>(references.size() + 1);
  if (0.01 / kernels < 10 * lowest) return {lowest};
  return {0.01 / kernels, lowest};
}

}  // namespace

std::optional<DensityEvaluation> PrepareOnGrid(const GaussianSum& sum,
                                               double queries_per_reference) {
  const double tolerance =
      std::min(sum.parameters.tolerance, kLargestSharedTolerance);
  auto grid = GaussGrid::Of(
      sum.references, sum.shares,
      {sum.parameters.bandwidth, GriddedDensity::kGridShare * tolerance,
       queries_per_reference});
  if (!grid) return std::nullopt;
  return GriddedDensity(sum.references, sum.shares, std::move(*grid),
                        MomentsFor<false>(sum.references, sum.parameters),
                        tolerance, sum.log_mass);
}

std::optional<Eigen::VectorXd> DensityOnLattices(const GaussianSum& sum,
                                                 const KdTree& queries,
                                                 const RunOptions& options) {
  const KdTree& references = sum.references;
  const KdeParameters& parameters = sum.parameters;
  const Context& context = queries.context();
  const double tolerance =
      std::min(parameters.tolerance, kLargestSharedTolerance);
  for (const double least : LeastSumsToTry(references, parameters.bandwidth)) {
    const LatticeSetting setting{parameters.bandwidth, 0.8 * tolerance,
                                 0.1 * tolerance * least};
    auto logs = SumOnLattices(queries, references, sum.shares, setting);
    if (!logs) break;
    ForEachIndex(context, logs->size(), [&, sums = logs->data()](auto i) {
      const double error = setting.tolerance * sums[i] + setting.floor;
      const double kept =
          sums[i] - (parameters.leave_one_out ? sum.shares[i] : 0);
      sums[i] = kept > 0 && error <= 0.95 * tolerance * kept
                    ? std::log(kept) - sum.log_mass
                    : NAN;
    });
    // A missing query may have to meet every reference.
    const std::int64_t missing = CountMissing(context, *logs);
    if (missing > 64 + 64 * queries.size() / references.size()) continue;
    if (missing == 0) {
      RunInTreeOrder(EmptyRule(), queries, references, options);
    } else {
      const RestRule rule =
          RestRuleFor(MomentsFor<false>(references, parameters), tolerance);
      FillMissing({rule, WithLogShares(references, sum.shares, 0)}, rule,
                  queries, options, sum.log_mass, *logs);
    }
    return AsResultRows(queries, std::move(*logs));
  }
  return std::nullopt;
}

}  // namespace copse::internal
