#pragma once

#include <cstdint>
#include <optional>

#include "copse/kernels/options.h"

namespace copse {

struct HdbscanParameters {
  std::int64_t min_cluster_size = 5;  // 2 or more.
  // As for `Emst`, but with fewer points all are noise. By default,
  // min_cluster_size.
  std::optional<std::int64_t> min_samples{};
};

// For this rank's rows of the points.
struct HdbscanClusters {
  // Numbered from 0 in the order of their lowest members, and -1 for noise.
  Eigen::VectorX<std::int64_t> labels;
  // How long a point stays in its cluster, as a share of the cluster's life.
  Eigen::VectorXd probabilities;
};

// Clusters chosen by excess of mass; all points together are never one. Edges
// of equal length merge at once, so the order of the rows decides nothing.
// Collective.
HdbscanClusters Hdbscan(const KdTree& points,
                        const HdbscanParameters& parameters,
                        const RunOptions& options = {});
HdbscanClusters Hdbscan(const Context& context, const Points& points,
                        const HdbscanParameters& parameters,
                        const KernelOptions& options = {});

}  // namespace copse
