#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "copse/kernels/options.h"

namespace copse {
namespace internal {
struct Hierarchy;
}  // namespace internal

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

enum class SelectionMethod {
  kExcessOfMass,  // The clusters that last longest, by all their points.
  kLeaf,          // Those that never split.
};

// Which clusters of a hierarchy become labels, as in the hdbscan package.
struct ClusterSelection {
  SelectionMethod method = SelectionMethod::kExcessOfMass;
  // A cluster that splits at a shorter distance than this is kept whole.
  double epsilon = 0;
  // The root may be chosen. Its members are then the points that stay in it to
  // its end, or with an epsilon down to that distance.
  bool allow_single_cluster = false;
};

// As the distance falls, and lambda = 1 / distance rises, clusters split and
// points leave them. Clusters are numbered from the root, 0, by their births
// and then by their lowest members.
struct CondensedTree {
  // This rank's share of the clusters. The shares lie end to end.
  Eigen::VectorX<std::int64_t> parents;  // -1 for the root.
  Eigen::VectorXd births;                // As lambdas, so 0 for the root.
  Eigen::VectorX<std::int64_t> sizes;    // At birth.
  // For this rank's rows: the last cluster that the point is in, and the lambda
  // at which it leaves. They are -1 and 0 if there are too few points.
  Eigen::VectorX<std::int64_t> point_clusters;
  Eigen::VectorXd point_lambdas;
};

// All that HDBSCAN finds before it chooses clusters. Making it is the costly
// step, so keep it to try several selections. It and its methods are
// collective.
class HdbscanHierarchy {
 public:
  HdbscanHierarchy(const KdTree& points, const HdbscanParameters& parameters,
                   const RunOptions& options = {});

  HdbscanClusters Clusters(const ClusterSelection& selection = {}) const;

  // For this rank's rows, from 0 to 1: GLOSH, of Campello et al. (TKDD 2015).
  // It is 1 - the point's lambda / the highest lambda below its last cluster.
  Eigen::VectorXd OutlierScores() const;

  // Labels new points, and leaves the clusters as they are. This is the hdbscan
  // package's `approximate_predict`.
  HdbscanClusters Predict(const KdTree& queries,
                          const ClusterSelection& selection = {},
                          const RunOptions& options = {}) const;

  CondensedTree Condensed() const;

 private:
  KdTree points_;
  std::int64_t min_samples_;
  std::shared_ptr<const internal::Hierarchy> hierarchy_;
};

}  // namespace copse
