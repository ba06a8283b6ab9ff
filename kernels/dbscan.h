#pragma once

#include <cstdint>

#include "copse/kernels/options.h"

namespace copse {

// A core point has `min_samples` points within `eps`, counting itself.
struct DbscanParameters {
  double eps = internal::kRequired;
  std::int64_t min_samples = 5;
};

// For this rank's rows of the points.
struct DbscanClusters {
  // Numbered from 0 in the order of their lowest members, and -1 for noise.
  Eigen::VectorX<std::int64_t> labels;
  Eigen::VectorX<std::int64_t> core;  // 1 for a core point, else 0.
};

// Core points within eps of each other share a cluster. Any other point joins
// its nearest core point within eps, ties going to the lower id. Collective.
DbscanClusters Dbscan(const KdTree& points, const DbscanParameters& parameters,
                      const RunOptions& options = {});
DbscanClusters Dbscan(const Context& context, const Points& points,
                      const DbscanParameters& parameters,
                      const KernelOptions& options = {});

// Labels new points, from the `clusters` that `Dbscan` found in `points`. Each
// query gets the label of its nearest core point within eps, or -1. Collective.
Eigen::VectorX<std::int64_t> PredictDbscan(const KdTree& queries,
                                           const KdTree& points,
                                           const DbscanClusters& clusters,
                                           const DbscanParameters& parameters,
                                           const RunOptions& options = {});

}  // namespace copse
