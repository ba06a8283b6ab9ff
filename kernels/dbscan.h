#pragma once

#include <cstdint>

#include "copse/kernels/options.h"

namespace copse {

// A point is a core point if at least `min_samples` points lie within `eps` of
// it, counting itself.
struct DbscanParameters {
  double eps = internal::kRequired;
  std::int64_t min_samples = 5;
};

// Both vectors have an entry for each of this rank's rows of the points.
struct DbscanClusters {
  // Each point's cluster, or -1 for noise. Clusters are numbered from 0, in the
  // order of the lowest id in each.
  Eigen::VectorX<std::int64_t> labels;
  Eigen::VectorX<std::int64_t> core;  // 1 for a core point, else 0.
};

// Collective. Finds clusters by DBSCAN. Core points that are within eps of each
// other are in the same cluster. Any other point joins the cluster of its
// nearest core point within eps. The lower id wins a tie.
DbscanClusters Dbscan(const KdTree& points, const DbscanParameters& parameters,
                      const RunOptions& options = {});
DbscanClusters Dbscan(const Context& context, const Points& points,
                      const DbscanParameters& parameters,
                      const KernelOptions& options = {});

// Collective. Labels new points, using the `clusters` that `Dbscan` found in
// `points`. Each query gets the label of its nearest core point within eps, or
// -1 if there is none.
Eigen::VectorX<std::int64_t> DbscanPredict(const KdTree& queries,
                                           const KdTree& points,
                                           const DbscanClusters& clusters,
                                           const DbscanParameters& parameters,
                                           const RunOptions& options = {});

}  // namespace copse
