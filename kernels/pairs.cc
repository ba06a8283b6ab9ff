#include "copse/kernels/pairs.h"

#include "copse/kernels/internal/pair_counting.h"
#include "copse/kernels/internal/weights.h"

namespace copse {

PairCounts CountPairs(const KdTree& queries, const KdTree& references,
                      const PairParameters& parameters,
                      const RunOptions& options) {
  internal::CheckPairCall("CountPairs", parameters, queries, references);
  return internal::CountInBins(queries, references, {parameters}, options).all;
}

PairCounts CountPairs(const Context& context, const Points& points,
                      const PairParameters& parameters,
                      const KernelOptions& options) {
  const KdTree tree = internal::BuildWeighted(context, points, options);
  return CountPairs(tree, tree, parameters, options.run);
}

PairCounts CountPairs(const Context& context, const Points& queries,
                      const Points& references,
                      const PairParameters& parameters,
                      const KernelOptions& options) {
  const auto [first, second] = internal::BuildBoth(
      context, queries, references, options, internal::Weighable::kBoth);
  return CountPairs(first, second, parameters, options.run);
}

}  // namespace copse
