#include "copse/cli/kernel_run.h"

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
      return StandardizedSpace(context, inputs.input.points(), tree.space);
    });
  }
  return NamingTheFile(
      input, [&] { return BuildTree(context, input.points(), tree); });
}

KdTree KernelRun::Build(Input& input) {
  const double start = internal::Now();
  const char* phase = context.runtime().phase();
  context.runtime().set_phase("building a tree");
  KdTree built = input.saved ? *input.saved : BuildFromPoints(input);
  input.set.points.resize(0, input.dimensions);
  input.borrowed.reset();
  if (input.weights) built.SetColumn(kWeight, *input.weights);
  if (&input == &inputs.input) owned_points = built.owned_points();
  if (rows_stay) built = built.InTreeOrder();
  if (&input == &queries()) SetIds(built);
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
  auto ids = internal::Evaluated<Eigen::VectorX<std::int64_t>>(
      context, owner.owned_ids());
  if (const auto& kept = queries().kept) kept->Renumber(context, ids);
  Add("ids", std::move(ids));
}

Words KernelRun::AxisNames(const std::string& prefix) const {
  const std::int64_t dimensions = inputs.input.dimensions;
  if (tree.space.on_sphere() && dimensions == 2) return {"lon", "lat"};
  Words names = {prefix + "x", prefix + "y", prefix + "z"};
  names.resize(dimensions <= 3 ? dimensions : 0);
  return names;
}

const internal::Array& KernelRun::result(const std::string& name) const {
  return *std::ranges::find(results, name, &internal::Array::name);
}

}  // namespace copse::cli
