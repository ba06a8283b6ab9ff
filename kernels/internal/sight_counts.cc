#include "copse/kernels/internal/sight_counts.h"

#include "copse/kernels/internal/sight_rule.h"

namespace copse::internal {

CountedPairs CountAlongSight(const KdTree& queries, const KdTree& references,
                             const PairTask& task, bool is_weighted,
                             const RunOptions& options) {
  const auto run = [&]<class Totals>(Totals /*kind*/) {
    return RunPairTask<SightRule<Totals>>(queries, references, task, options);
  };
  if (task.regions == 0)
    return is_weighted ? run(WeightedHistogram()) : run(Histogram());
  return is_weighted ? run(ByRegion<WeightedHistogram>())
                     : run(ByRegion<Histogram>());
}

}  // namespace copse::internal
