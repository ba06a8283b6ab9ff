#pragma once

#include "copse/framework/results.h"
#include "copse/kernels/pairs.h"

namespace copse::internal {

// The weight of all the pairs of two trees, by which their counts are divided.
class PairWeights {
 public:
  // Collective. With regions, both trees have kRegion. Throws InputError for a
  // point that is in none of them.
  PairWeights(const KdTree& queries, const KdTree& references,
              std::int64_t regions = 0);

  // Each bin's share of all pairs.
  Eigen::ArrayXd Shares(const PairCounts& pairs) const;

  // The same without one region. Of the pairs that cross its border, the share
  // `kept` stays, both in the bins and among all pairs.
  Eigen::ArrayXd SharesWithout(std::int64_t region, double kept,
                               const PairCounts& pairs,
                               const RegionTotals& by_region) const;

 private:
  // Of some points: their weight as queries and as references, and that of all
  // the pairs among them.
  struct Weight {
    double queries = 0;
    double references = 0;
    double pairs = 0;
  };

  double Between(const Weight& a, const Weight& b) const;
  Weight Joined(const Weight& a, const Weight& b) const;

  bool one_set_;
  // They bring the weights near 1, so that their sums' products stay in range.
  double query_factor_;
  double reference_factor_;
  std::vector<Weight> of_region_;
  std::vector<Weight> of_the_others_;
  Weight of_all_;
};

}  // namespace copse::internal
