#include "copse/cli/kernel_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "copse/base/internal/clock.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/kernels/options.h"

namespace copse::cli {

KdTree KernelRun::Build(Input& input) {
  const double start = internal::Now();
  const char* phase = context.runtime().phase();
  context.runtime().set_phase("building a tree");
  KdTree built = NamingTheFile(
      input, [&] { return BuildTree(context, input.set.points, tree); });
  input.set.points.resize(0, input.dimensions);
  if (input.weights) built.SetColumn(kWeight, *input.weights);
  if (&input == &inputs.input) owned_points = built.owned_points();
  build_seconds += internal::Now() - start;
  context.runtime().set_phase(phase);
  return built;
}

KdTree KernelRun::BuildQueries(const KdTree& references) {
  return inputs.query ? Build(*inputs.query) : references;
}

Words KernelRun::AxisNames(const std::string& prefix) const {
  const std::int64_t dimensions = inputs.input.dimensions;
  if (tree.space.on_sphere() && dimensions == 2) return {"lon", "lat"};
  Words names = {prefix + "x", prefix + "y", prefix + "z"};
  names.resize(dimensions <= 3 ? dimensions : 0);
  return names;
}

void KernelRun::RemarkOnClusters(const Eigen::VectorX<std::int64_t>& labels) {
  const std::int64_t last =
      AllReduce(context, labels.size() > 0 ? labels.maxCoeff() : -1,
                [](auto a, auto b) { return std::max(a, b); });
  remarks.push_back(
      fmt::format("Clusters: {}. Points in none: {}.", last + 1,
                  AllReduce(context, (labels.array() < 0).count())));
}

}  // namespace copse::cli
