#pragma once

#include <string_view>
#include <vector>

#include "copse/framework/results.h"
#include "copse/kernels/pairs.h"

// The pass over the pairs, for every kernel that counts them.
namespace copse::internal {

struct PairTask {
  // As numbers, for a helper in a batch.
  std::vector<double> Packed() const;
  static PairTask Unpacked(const std::vector<double>& packed);

  PairParameters bins;
  std::int64_t regions = 0;  // If there are any, both trees have kRegion.
  // Each weight is multiplied by the separation on the first axis. There are
  // then no regions.
  bool weighs_separations = false;
};

struct CountedPairs {
  PairCounts all;
  RegionTotals by_region{};
};

bool HasSecondAxis(const PairParameters& parameters);

// Of the second axis, which is 1 if there is none.
std::int64_t SecondBins(const PairParameters& parameters);

// The axis that the line of sight follows, which by default is z.
inline int AxisOf(LineOfSight line) {
  return line == LineOfSight::kX ? 0 : line == LineOfSight::kY ? 1 : 2;
}

// What the default means in this space, or else the line that was given.
LineOfSight LineOfSightIn(const Space& space, const PairParameters& parameters);

// Collective, and the first step of `call`. Throws InputError unless all ranks
// give the same parameters, and these suit the trees.
void CheckPairCall(std::string_view call, const PairParameters& parameters,
                   const KdTree& queries, const KdTree& references);

// Throws InputError unless a jackknife may have so many regions.
void CheckRegionCount(std::int64_t count);

// Collective. It is `CountPairs`, for a task whose bins have been checked.
CountedPairs CountInBins(const KdTree& queries, const KdTree& references,
                         const PairTask& task, const RunOptions& options);

}  // namespace copse::internal
