#include "copse/cli/kernel_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "copse/base/internal/clock.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/options.h"
#include "copse/trees/standardize.h"

namespace copse::cli {

// The input's own points are still there when the first set is built.
KdTree KernelRun::BuildFromPoints(const Input& input) {
  if (standardizes_ && tree.space.means().empty()) {
    tree.space = NamingTheFile(inputs.input, [&] {
      return Standardized(context, inputs.input.set.points, tree.space);
    });
  }
  return NamingTheFile(
      input, [&] { return BuildTree(context, input.set.points, tree); });
}

KdTree KernelRun::Build(Input& input) {
  const double start = internal::Now();
  const char* phase = context.runtime().phase();
  context.runtime().set_phase("building a tree");
  KdTree built = input.saved ? *input.saved : BuildFromPoints(input);
  input.set.points.resize(0, input.dimensions);
  if (input.weights) built.SetColumn(kWeight, *input.weights);
  if (&input == &inputs.input) owned_points = built.owned_points();
  if (rows_stay) built = built.InTreeOrder();
  if (&input == &(inputs.query ? *inputs.query : inputs.input)) SetIds(built);
  build_seconds += internal::Now() - start;
  context.runtime().set_phase(phase);
  return built;
}

KdTree KernelRun::BuildQueries(const KdTree& references) {
  return inputs.query ? Build(*inputs.query) : references;
}

void KernelRun::SetIds(const KdTree& owner) {
  if (!rows_stay) return;
  std::erase_if(results,
                [](const auto& result) { return result.name == "ids"; });
  Add("ids", internal::Evaluated<Eigen::VectorX<std::int64_t>>(
                 context, owner.owned_ids()));
}

Words KernelRun::AxisNames(const std::string& prefix) const {
  const std::int64_t dimensions = inputs.input.dimensions;
  if (tree.space.on_sphere() && dimensions == 2) return {"lon", "lat"};
  Words names = {prefix + "x", prefix + "y", prefix + "z"};
  names.resize(dimensions <= 3 ? dimensions : 0);
  return names;
}

void KernelRun::RemarkOnClusters(const Eigen::VectorX<std::int64_t>& labels) {
  const std::int64_t clusters = internal::HighestOf(context, labels) + 1;
  remarks.push_back(fmt::format(
      "Clusters: {}. Points in none: {}.", clusters,
      AllReduce(context, internal::CountOf(context, labels.array() < 0))));
}

}  // namespace copse::cli
