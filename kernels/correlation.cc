#include "copse/kernels/correlation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "copse/comm/collectives.h"
#include "copse/kernels/internal/ball.h"
#include "copse/kernels/internal/bin_edges.h"
#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

// A tree's weights, brought near 1 so that their sums' products stay in range.
struct UnitWeights {
  explicit UnitWeights(const KdTree& points)
      : tree(internal::WithWeights(points)),
        values(tree.owned_values(kWeight)),
        factor(internal::FactorToUnit(
            internal::MagnitudesOf(tree.context(), values).largest)) {}

  double Sum() const {
    double sum = 0;
    for (const double value : values) sum += value * factor;
    return AllReduce(tree.context(), sum);
  }

  KdTree tree;
  Eigen::Map<const Eigen::VectorXd> values;
  double factor;
};

// Of some points of one set: their weight as queries and as references, and
// that of all the pairs among them.
struct Weight {
  // Sums the pairs' products directly, where (sum^2 - squares) / 2 may cancel.
  friend Weight operator+(const Weight& a, const Weight& b) {
    return {a.queries + b.queries, a.references + b.references,
            a.pairs + b.pairs +
                (a.queries * b.references + b.queries * a.references) / 2};
  }

  double queries = 0;
  double references = 0;
  double pairs = 0;
};

double WeightOfAllPairs(const UnitWeights& queries,
                        const UnitWeights& references) {
  if (queries.tree != references.tree) {
    const double of_queries = queries.Sum();
    return of_queries * references.Sum();
  }
  Weight sum;
  for (std::int64_t i = 0; i < queries.values.size(); ++i) {
    sum = sum + Weight{queries.values[i] * queries.factor,
                       references.values[i] * references.factor};
  }
  return AllReduce(queries.tree.context(), sum).pairs;
}

Eigen::ArrayXd ShareOfAllPairs(const PairCounts& pairs, const KdTree& queries,
                               const KdTree& references) {
  const UnitWeights ours(queries);
  const UnitWeights theirs(references);
  return pairs.weighted * ours.factor * theirs.factor /
         WeightOfAllPairs(ours, theirs);
}

}  // namespace

Correlation Correlate(const KdTree& data, const KdTree& randoms,
                      const PairParameters& parameters,
                      const RunOptions& options) {
  internal::RequireSameCall(
      "Correlate", internal::DescribeBinEdges(parameters.edges), data, randoms);
  Correlation found{CountPairs(data, data, parameters, options),
                    CountPairs(data, randoms, parameters, options),
                    CountPairs(randoms, randoms, parameters, options),
                    {}};
  const Eigen::ArrayXd dd = ShareOfAllPairs(found.dd, data, data);
  const Eigen::ArrayXd dr = ShareOfAllPairs(found.dr, data, randoms);
  const Eigen::ArrayXd rr = ShareOfAllPairs(found.rr, randoms, randoms);
  found.xi = (rr == 0).select(NAN, (dd - 2 * dr + rr) / rr);
  return found;
}

Correlation Correlate(const Context& context, const Points& data,
                      const Points& randoms, const PairParameters& parameters,
                      const KernelOptions& options) {
  const auto [first, second] = internal::BuildBoth(
      context, data, randoms, options, internal::Weighable::kBoth);
  return Correlate(first, second, parameters, options.run);
}

bool ShellsFitTheBox(const Space& space, const PairParameters& parameters) {
  const std::vector<double>& edges = parameters.edges;
  return !space.sides().empty() && !edges.empty() &&
         edges.back() <= std::ranges::min(space.sides()) / 2;
}

Eigen::VectorXd CorrelateInBox(const KdTree& queries, const KdTree& references,
                               const PairParameters& parameters,
                               const PairCounts& pairs) {
  const Space space = references.space();
  const std::vector<double>& edges = parameters.edges;
  internal::RequireSameCall(
      "CorrelateInBox",
      fmt::format("{}, counts = {}", internal::DescribeBinEdges(edges),
                  pairs.weighted.size()),
      queries, references);
  if (!ShellsFitTheBox(space, parameters) ||
      pairs.weighted.size() + 1 != std::ssize(edges)) {
    throw InputError(
        "with no randoms, xi needs every axis periodic, no edge beyond half "
        "the shortest side, and a count for each bin");
  }
  double log_box = 0;
  for (const double side : space.sides()) log_box += std::log(side);
  const auto share_within = [&](double radius) {
    return std::exp(internal::LogBallVolume(references.dimensions(), radius) -
                    log_box);
  };
  Eigen::VectorXd xi = ShareOfAllPairs(pairs, queries, references);
  for (std::int64_t bin = 0; bin < xi.size(); ++bin) {
    // A tiny shell's share underflows to 0, but an empty shell needs none.
    if (xi[bin] != 0)
      xi[bin] /= share_within(edges[bin + 1]) - share_within(edges[bin]);
    xi[bin] -= 1;
  }
  return xi;
}

}  // namespace copse
