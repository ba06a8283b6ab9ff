#include "copse/kernels/internal/weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "copse/comm/collectives.h"

namespace copse::internal {
namespace {

struct GivenWeights {
  bool references;
  bool queries;
};

// Collective. Which weights any rank has. Throws InputError for those that the
// kernel does not take.
GivenWeights CheckWeights(const Context& context, const KernelOptions& options,
                          Weighable weighable) {
  const auto ranks = AllReduce(
      context,
      std::vector{options.weights ? 1 : 0, options.query_weights ? 1 : 0});
  if (ranks[0] > 0 && weighable == Weighable::kNeither)
    throw InputError("this kernel takes no weights");
  if (ranks[1] > 0 && weighable != Weighable::kBoth) {
    throw InputError("query_weights are only for the pair counts of two sets");
  }
  return {ranks[0] > 0, ranks[1] > 0};
}

KdTree BuildWith(const Context& context, const Points& points,
                 const TreeOptions& options, bool is_weighted,
                 const std::optional<Eigen::VectorXd>& weights) {
  KdTree tree = BuildTree(context, points, options);
  const Eigen::VectorXd none;
  if (is_weighted) tree.SetColumn(kWeight, weights ? *weights : none);
  return tree;
}

}  // namespace

KdTree BuildWeighted(const Context& context, const Points& points,
                     const KernelOptions& options) {
  const GivenWeights given =
      CheckWeights(context, options, Weighable::kReferences);
  return BuildWith(context, points, options.tree, given.references,
                   options.weights);
}

KdTree BuildUnweighted(const Context& context, const Points& points,
                       const KernelOptions& options) {
  CheckWeights(context, options, Weighable::kNeither);
  return BuildTree(context, points, options.tree);
}

std::pair<KdTree, KdTree> BuildBoth(const Context& context,
                                    const Points& queries,
                                    const Points& references,
                                    const KernelOptions& options,
                                    Weighable weighable) {
  const GivenWeights given = CheckWeights(context, options, weighable);
  // Braces make the two builds come in this order on every rank.
  return {BuildWith(context, queries, options.tree, given.queries,
                    options.query_weights),
          BuildWith(context, references, options.tree, given.references,
                    options.weights)};
}

KdTree WithWeights(const KdTree& tree, bool may_be_negative) {
  KdTree weighted = tree;
  if (!tree.HasColumn(kWeight)) {
    Eigen::VectorXd ones;
    Together(tree.context(), [&] { ones.setOnes(tree.owned_points()); });
    weighted.SetOwnedValues(kWeight, ones);
    return weighted;
  }
  struct Fault {
    std::int64_t row;
    double weight;
  };
  const auto earlier = [](const Fault& a, const Fault& b) {
    return a.row < b.row ? a : b;
  };
  Fault first{tree.size(), 0};
  const auto weights = tree.owned_values(kWeight);
  for (std::int64_t i = 0; i < weights.size(); ++i) {
    if (std::isfinite(weights[i]) && (may_be_negative || weights[i] >= 0))
      continue;
    first = earlier(first, {tree.owned_ids()[i], weights[i]});
  }
  first = AllReduce(tree.context(), first, earlier);
  if (first.row == tree.size()) return weighted;
  throw InputError(fmt::format(
      "the weight of row {} is {}, but must be {}", first.row, first.weight,
      first.weight < 0 && !may_be_negative
          ? "zero or more: negative weights are refused"
          : "finite"));
}

}  // namespace copse::internal
