#include "copse/framework/run/spaces.h"

#include <fmt/format.h>

#include "copse/trees/internal/embedding.h"

namespace copse::internal {

void CheckSpace(const Geometry& geometry, int dimensions, MetricSource source) {
  if (dimensions != kAnyDimensions && dimensions != geometry.dimensions) {
    throw InputError(
        fmt::format("the rule is for {} dimensions, but the points have {}",
                    dimensions, geometry.dimensions));
  }
  if (source == MetricSource::kGivenWithRule && geometry.on_sphere) {
    throw InputError(
        "distances on the sphere are great-circle arcs, so it takes no other "
        "metric");
  }
  if (source == MetricSource::kTree || geometry.metric.is_euclidean()) return;
  throw InputError(fmt::format(
      "the trees have the metric {}, {}", SpaceOf(geometry).metric(),
      source == MetricSource::kGivenWithRule
          ? "so WithMetric cannot give the rule another"
          : "so the rule must say that it assumes none: `static constexpr bool "
            "kAnyMetric = true;`"));
}

}  // namespace copse::internal
