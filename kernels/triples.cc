#include "copse/kernels/triples.h"

#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "copse/kernels/internal/bin_edges.h"
#include "copse/kernels/internal/edge_correction.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/triples_rule.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

void CheckTripleCall(std::string_view call, const TripleParameters& parameters,
                     const KdTree& first, const KdTree& second) {
  const auto& [edges, max_l] = parameters;
  internal::RequireSameCall(
      call,
      fmt::format("{}, max_l = {}", internal::DescribeBinEdges(edges), max_l),
      first, second);
  internal::CheckBinEdges(edges);
  if (std::ssize(edges) > kMaxTripleBins + 1) {
    throw InputError(fmt::format("triples may have up to {} bins, not {}",
                                 kMaxTripleBins, edges.size() - 1));
  }
  if (max_l < 0 || max_l > kMaxTripleOrder) {
    throw InputError(fmt::format("max_l must be from 0 to {}, not {}",
                                 kMaxTripleOrder, max_l));
  }
  internal::RequireThreeDimensions("triples", first);
  internal::RequireThreeDimensions("triples", second);
  if (first.space().sides() != second.space().sides())
    throw InputError("the two trees were built in different spaces");
}

// The tree has weights.
Matrix<double> SumOverTriples(const KdTree& points, TripleParameters parameters,
                              const RunOptions& options) {
  const Context& context = points.context();
  const auto trees = internal::Magnify(
      points, points, {internal::FirstPositiveEdge(parameters.edges), true});
  for (double& edge : parameters.edges) edge *= trees.factor;
  std::optional<internal::TriplesRule> rule;
  Together(context, [&] { rule.emplace(parameters); });
  const std::vector<double> totals =
      Run(rule.value(), trees.references, trees.references, options).global;
  const std::int64_t orders = parameters.max_l + 1;
  Matrix<double> sums =
      Matrix<double>::Map(totals.data(), orders, std::ssize(totals) / orders);

  const double heaviest = internal::HeaviestOf(points);
  if (sums.allFinite() && (heaviest == 0 || heaviest > 1e-100)) return sums;
  throw InputError(fmt::format(
      "the products of three weights of up to {} leave the range of doubles: "
      "scale the weights to be nearer 1",
      heaviest));
}

double TotalWeight(const KdTree& tree) {
  return AllReduce(tree.context(),
                   internal::SumOf(tree.context(), tree.owned_values(kWeight)));
}

// One tree of both sets, in which the randoms' weights are negated.
KdTree DataLessRandoms(const KdTree& data, const KdTree& randoms) {
  Eigen::MatrixXd points;
  Eigen::VectorXd weights;
  Together(data.context(), [&] {
    weights.resize(data.owned_points() + randoms.owned_points());
    points.resize(weights.size(), 3);
    points.topRows(data.owned_points()) = data.owned_coordinates();
    points.bottomRows(randoms.owned_points()) = randoms.owned_coordinates();
    weights.head(data.owned_points()) = data.owned_values(kWeight);
    weights.tail(randoms.owned_points()) = -randoms.owned_values(kWeight);
  });
  KdTree both = BuildTree(data.context(), points, {data.space()});
  both.SetColumn(kWeight, weights);
  return both;
}

}  // namespace

Matrix<double> TripleMultipoles(const KdTree& points,
                                const TripleParameters& parameters,
                                const RunOptions& options) {
  CheckTripleCall("TripleMultipoles", parameters, points, points);
  return SumOverTriples(internal::WithWeights(points), parameters, options);
}

Matrix<double> TripleMultipoles(const Context& context, const Points& points,
                                const TripleParameters& parameters,
                                const KernelOptions& options) {
  return TripleMultipoles(internal::BuildWeighted(context, points, options),
                          parameters, options.run);
}

ThreePoint MeasureThreePoint(const KdTree& data, const KdTree& randoms,
                             const TripleParameters& parameters,
                             const RunOptions& options) {
  CheckTripleCall("MeasureThreePoint", parameters, data, randoms);
  const KdTree weighted = internal::WithWeights(data);
  KdTree scaled = internal::WithWeights(randoms);
  const double of_data = TotalWeight(weighted);
  const double of_randoms = TotalWeight(scaled);
  if (!std::isnormal(of_data / of_randoms)) {
    throw InputError(fmt::format(
        "the randoms, whose weights sum to {}, cannot be scaled to the data, "
        "whose weights sum to {}",
        of_randoms, of_data));
  }
  scaled.SetOwnedValues(
      kWeight, internal::Evaluated<Eigen::VectorXd>(
                   data.context(),
                   scaled.owned_values(kWeight) * (of_data / of_randoms)));
  ThreePoint found;
  found.nnn =
      SumOverTriples(DataLessRandoms(weighted, scaled), parameters, options);
  found.rrr = SumOverTriples(scaled, parameters, options);
  Together(data.context(),
           [&] { found.zeta = internal::EdgeCorrected(found.nnn, found.rrr); });
  return found;
}

}  // namespace copse
