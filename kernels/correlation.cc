#include "copse/kernels/correlation.h"

#include <algorithm>
#include <cmath>

#include "copse/comm/collectives.h"
#include "copse/kernels/internal/ball.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

// Of some points: their weight, and that of all the pairs among them.
struct Weight {
  // Sums the pairs' products directly, where (sum^2 - squares) / 2 may cancel.
  friend Weight operator+(const Weight& a, const Weight& b) {
    return {a.points + b.points, a.pairs + b.pairs + a.points * b.points};
  }

  double points = 0;
  double pairs = 0;
};

Weight WeightOf(const KdTree& tree) {
  const KdTree weighted = internal::WithWeights(tree);
  Weight sum;
  for (const double weight : weighted.owned_values(kWeight)) {
    sum = sum + Weight{weight};
  }
  return AllReduce(tree.context(), sum);
}

Eigen::ArrayXd ShareOfAllPairs(const PairCounts& pairs, const KdTree& queries,
                               const KdTree& references) {
  const Weight weight = WeightOf(references);
  return pairs.weighted / (queries == references
                               ? weight.pairs
                               : WeightOf(queries).points * weight.points);
}

}  // namespace

Correlation Correlate(const KdTree& data, const KdTree& randoms,
                      const PairParameters& parameters,
                      const RunOptions& options) {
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
    xi[bin] =
        xi[bin] / (share_within(edges[bin + 1]) - share_within(edges[bin])) - 1;
  }
  return xi;
}

}  // namespace copse
