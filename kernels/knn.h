#pragma once

#include <cstdint>
#include <optional>

#include "copse/framework/results.h"
#include "copse/kernels/options.h"

namespace copse {

struct KnnParameters {
  std::int64_t k = 1;
  // Places beyond it hold -1 and infinity. Without it, a k above the number of
  // candidates is an InputError.
  std::optional<double> max_distance{};
};

// The k nearest of each point among the others, for the rows that this rank
// gave. A point is not its own neighbour; its duplicates are. Collective.
Neighbors Knn(const Context& context, const Points& points,
              const KnnParameters& parameters,
              const KernelOptions& options = {});

// The k nearest references of each query.
Neighbors Knn(const Context& context, const Points& queries,
              const Points& references, const KnnParameters& parameters,
              const KernelOptions& options = {});

// The same on trees. One tree, given twice, is one set.
Neighbors Knn(const KdTree& queries, const KdTree& references,
              const KnnParameters& parameters, const RunOptions& options = {});

}  // namespace copse
