#pragma once

#include <cstdint>
#include <optional>

#include "copse/kernels/options.h"

namespace copse {

enum class OutlierMethod {
  // The score is the mean distance to the k nearest points, as in Open3D and
  // PCL.
  kStatistical,
  // The score is the local outlier factor of Breunig et al. (SIGMOD 2000), as
  // scikit-learn computes it.
  kLocalOutlierFactor,
};

struct OutlierParameters {
  // The number of neighbours, not counting the point itself.
  std::int64_t k = 20;
  OutlierMethod method = OutlierMethod::kStatistical;
  // With kStatistical, a point is an outlier if its score is more than this
  // many standard deviations above the mean score. The default is 2. With
  // kLocalOutlierFactor, it is an outlier if its score is above this value. The
  // default is then 1.5.
  std::optional<double> threshold{};
};

// Both vectors have an entry for each of this rank's rows of the points.
struct OutlierResults {
  Eigen::VectorXd scores;
  // 1 if the score is above the cutoff, and otherwise 0.
  Eigen::VectorX<std::int64_t> outlier;
  // The score above which a point is an outlier. It is the same on all ranks.
  double cutoff;
};

// Collective. Scores each point by how isolated it is. The results are exactly
// the same on any number of ranks and threads.
OutlierResults Outliers(const KdTree& points,
                        const OutlierParameters& parameters,
                        const RunOptions& options = {});
OutlierResults Outliers(const Context& context, const Points& points,
                        const OutlierParameters& parameters,
                        const KernelOptions& options = {});

}  // namespace copse
