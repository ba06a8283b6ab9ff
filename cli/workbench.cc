#include "copse/cli/workbench.h"

#include "copse/comm/internal/clock.h"
#include "copse/kernels/options.h"

namespace copse::cli {

KdTree Workbench::Build(Input& input) {
  const double start = internal::Now();
  try {
    KdTree built = BuildTree(context, input.set.points, tree);
    input.set.points.resize(0, input.dimensions);
    if (input.weights) built.SetColumn(kWeight, *input.weights);
    if (&input == &inputs.input) owned_points = built.owned_points();
    build_seconds += internal::Now() - start;
    return built;
  } catch (const InputError& error) {
    throw InputError(input.name + ": " + error.what());
  }
}

KdTree Workbench::BuildQueries(const KdTree& references) {
  return inputs.query ? Build(*inputs.query) : references;
}

Words Workbench::AxisNames() const {
  const std::int64_t dimensions = inputs.input.dimensions;
  if (tree.space.is_sphere() && dimensions == 2) return {"lon", "lat"};
  Words names = {"x", "y", "z"};
  names.resize(dimensions <= 3 ? dimensions : 0);
  return names;
}

}  // namespace copse::cli
