#include "copse/kernels/internal/weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "copse/comm/collectives.h"
#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/on_threads.h"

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
    weighted.SetOwnedValues(
        kWeight,
        Evaluated<Eigen::VectorXd>(tree.context(),
                                   Eigen::VectorXd::Ones(tree.owned_points())));
    return weighted;
  }
  struct Fault {
    std::int64_t row;
    double weight;
  };
  const auto earlier = [](const Fault& a, const Fault& b) {
    return a.row < b.row ? a : b;
  };
  constexpr std::int64_t kNoRow = std::numeric_limits<std::int64_t>::max();
  Fault first{kNoRow, 0};
  const auto weights = tree.owned_values(kWeight);
  const auto first_in = [&](std::int64_t begin, std::int64_t end) {
    Fault fault = first;
    for (std::int64_t i = begin; i < end; ++i) {
      if (std::isfinite(weights[i]) && (may_be_negative || weights[i] >= 0))
        continue;
      fault = earlier(fault, {tree.owned_ids()[i], weights[i]});
    }
    return fault;
  };
  for (const Fault& fault :
       MapRanges(tree.context(), weights.size(), kRowsPerRange, first_in)) {
    first = earlier(first, fault);
  }
  first = AllReduce(tree.context(), first, earlier);
  if (first.row == kNoRow) return weighted;
  throw InputError(fmt::format(
      "the weight of row {} is {}, but must be {}", first.row, first.weight,
      first.weight < 0 && !may_be_negative
          ? "zero or more: negative weights are refused"
          : "finite"));
}

double HeaviestOf(const KdTree& tree) {
  return MagnitudesOf(tree.context(), tree.owned_values(kWeight)).largest;
}

}  // namespace copse::internal
