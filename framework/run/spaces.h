#pragma once

#include <type_traits>

#include "copse/framework/contract/traits.h"
#include "copse/framework/with_metric.h"
#include "copse/trees/internal/tree_data.h"

// Chooses the MetricSpace for which a rule's traversal is compiled.
namespace copse::internal {

// Where a run's metric comes from.
enum class MetricSource { kAssumedEuclidean, kTree, kGivenWithRule };

// Throws InputError unless a rule for so many dimensions can run in this space.
void CheckSpace(const Geometry& geometry, int dimensions, MetricSource source);

// Returns step(space). If kSpecializes, two and three dimensions get a type of
// their own, whose loops are unrolled. A tree's other metrics share the code
// for any dimensions, so they add no traversal to a build.
template <bool kSpecializes, class RuleArg, class Step>
auto DispatchOnSpace(const Geometry& geometry, const RuleArg& rule_arg,
                     Step step) {
  using M = MetricTypeIn<RuleArg>;
  constexpr int kFixed = FixedDimensions<RuleTypeIn<RuleArg>>();
  constexpr bool kIsOfTree = std::is_same_v<M, TreeMetric>;
  CheckSpace(geometry, kFixed,
             kIsOfTree                      ? MetricSource::kTree
             : std::is_same_v<M, Euclidean> ? MetricSource::kAssumedEuclidean
                                            : MetricSource::kGivenWithRule);
  M metric = MetricIn(rule_arg);
  if constexpr (kIsOfTree) metric = geometry.metric;
  if constexpr (kSpecializes) {
    using Unrolled = std::conditional_t<kIsOfTree, Euclidean, M>;
    if (geometry.metric.is_euclidean()) {
      if constexpr (kFixed != kAnyDimensions) {
        return step(MetricSpace<kFixed, Unrolled>(geometry, metric));
      } else if (geometry.dimensions == 2) {
        return step(MetricSpace<2, Unrolled>(geometry, metric));
      } else if (geometry.dimensions == 3) {
        return step(MetricSpace<3, Unrolled>(geometry, metric));
      }
    }
  }
  return step(MetricSpace<kFixed, M>(geometry, metric));
}

}  // namespace copse::internal
