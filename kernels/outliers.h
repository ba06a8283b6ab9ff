#pragma once

#include <cstdint>
#include <optional>

#include "copse/kernels/options.h"

namespace copse {

enum class OutlierMethod {
  // The score is the mean distance to the k nearest, as in Open3D and PCL.
  kStatistical,
  // The score of Breunig et al. (SIGMOD 2000), as scikit-learn computes it.
  kLocalOutlierFactor,
};

struct OutliersParameters {
  std::int64_t k = 20;  // Not counting the point itself.
  OutlierMethod method = OutlierMethod::kStatistical;
  // For kStatistical, how many standard deviations an outlier's score is above
  // the mean score: 2 by default. Otherwise the score itself: 1.5 by default.
  std::optional<double> threshold{};
};

// For this rank's rows of the points.
struct OutlierScores {
  Eigen::VectorXd scores;
  Eigen::VectorX<std::int64_t> outlier;  // 1 above the cutoff, else 0.
  double cutoff;                         // The same on all ranks.
};

// The results are the same bytes on any ranks and threads. Collective.
OutlierScores Outliers(const KdTree& points,
                       const OutliersParameters& parameters,
                       const RunOptions& options = {});
OutlierScores Outliers(const Context& context, const Points& points,
                       const OutliersParameters& parameters,
                       const KernelOptions& options = {});

}  // namespace copse
