#pragma once

#include <cstdint>
#include <optional>

#include "copse/framework/results.h"
#include "copse/kernels/options.h"

namespace copse {

struct KnnParameters {
  std::int64_t k = 1;
  // If set, neighbours beyond this distance are left out, and their places hold
  // -1 and infinity. If not, it is an InputError for k to exceed the number of
  // possible neighbours.
  std::optional<double> max_distance{};
};

// Collective. Finds the k nearest other points of each point that this rank
// gave. A point is not its own neighbour, but a duplicate of it is.
Neighbors Knn(const Context& context, const Points& points,
              const KnnParameters& parameters,
              const KernelOptions& options = {});

// Finds the k nearest references of each query.
Neighbors Knn(const Context& context, const Points& queries,
              const Points& references, const KnnParameters& parameters,
              const KernelOptions& options = {});

// Does the same with trees. The same tree, passed twice, counts as one set.
Neighbors Knn(const KdTree& queries, const KdTree& references,
              const KnnParameters& parameters, const RunOptions& options = {});

}  // namespace copse
