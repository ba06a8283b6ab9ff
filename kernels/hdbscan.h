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
  // A point's density is judged by this many nearest points, counting itself,
  // as in `Emst`. If the set has fewer points than this, they are all noise.
  // The default is min_cluster_size.
  std::optional<std::int64_t> min_samples{};
};

// Both vectors have an entry for each of this rank's rows of the points.
struct HdbscanClusters {
  // Each point's cluster, or -1 for noise. Clusters are numbered from 0, in the
  // order of the lowest id in each.
  Eigen::VectorX<std::int64_t> labels;
  // How strongly each point belongs to its cluster, from 0 for noise to 1. It
  // is the lambda (1 / distance) at which the point drops out, divided by the
  // lambda at which the cluster ends, but at most 1.
  Eigen::VectorXd probabilities;
};

// Collective. Finds clusters by HDBSCAN, and selects them by excess of mass.
// The whole set is never returned as a single cluster. Edges of equal length
// are merged at the same time, so the order of the rows makes no difference.
HdbscanClusters Hdbscan(const KdTree& points,
                        const HdbscanParameters& parameters,
                        const RunOptions& options = {});
HdbscanClusters Hdbscan(const Context& context, const Points& points,
                        const HdbscanParameters& parameters,
                        const KernelOptions& options = {});

// Says which clusters of a hierarchy become labels. The options are those of
// the Python package hdbscan.
struct HdbscanSelection {
  enum class Method {
    // Chooses the clusters that last longest, added up over all their points.
    kExcessOfMass,
    // Chooses the clusters that never split.
    kLeaf,
  };

  Method method = Method::kExcessOfMass;
  // A cluster that splits at a shorter distance than this is kept whole.
  double epsilon = 0;
  // If true, the root of the hierarchy may be chosen. Its members are then the
  // points that stay in it until it ends, or down to the distance `epsilon` if
  // that is set.
  bool allow_single_cluster = false;
};

// HDBSCAN's tree of clusters. As the distance falls, and lambda = 1 / distance
// rises, clusters split and points drop out of them. The root is cluster 0. The
// others are numbered in order of birth, and then by the lowest id in each.
struct CondensedTree {
  // These three have an entry for each cluster in this rank's share. Putting
  // the ranks' shares end to end gives all the clusters in order.
  Eigen::VectorX<std::int64_t> parents;  // -1 for the root.
  Eigen::VectorXd births;                // As lambdas, so 0 for the root.
  Eigen::VectorX<std::int64_t> sizes;    // At birth.
  // These two have an entry for each of this rank's rows: the last cluster that
  // the point is in, and the lambda at which it drops out. They are -1 and 0 if
  // there are too few points.
  Eigen::VectorX<std::int64_t> point_clusters;
  Eigen::VectorXd point_lambdas;
};

// Holds everything that HDBSCAN computes before it selects clusters. Making it
// is the costly step, so keep it if you want to try several selections. The
// constructor and the methods are collective.
class HdbscanHierarchy {
 public:
  HdbscanHierarchy(const KdTree& points, const HdbscanParameters& parameters,
                   const RunOptions& options = {});

  HdbscanClusters Clusters(const HdbscanSelection& selection = {}) const;

  // Returns a score from 0 to 1 for each of this rank's rows. This is GLOSH,
  // from Campello et al. (TKDD 2015): 1 - lambda / lambda_max. The point drops
  // out of its last cluster at lambda, and lambda_max is the highest lambda in
  // that cluster or below it.
  Eigen::VectorXd OutlierScores() const;

  // Labels new points without changing the clusters, as `approximate_predict`
  // does in the Python package hdbscan.
  HdbscanClusters Predict(const KdTree& queries,
                          const HdbscanSelection& selection = {},
                          const RunOptions& options = {}) const;

  CondensedTree Condensed() const;

 private:
  KdTree points_;
  std::int64_t min_samples_;
  std::shared_ptr<const internal::Hierarchy> hierarchy_;
};

}  // namespace copse
