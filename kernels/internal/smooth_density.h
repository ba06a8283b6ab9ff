#pragma once

#include <optional>

#include "copse/kernels/internal/kde_setup.h"

// Two ways to a Gaussian density in flat space, whose time does not depend on
// the bandwidth. Both are collective, and return nothing where they do not pay.
namespace copse::internal {

struct GaussianSum {
  const KdTree& references;
  const Eigen::VectorXd& shares;  // Of the owned ones. All sum to 1.
  const KdeParameters& parameters;
  double log_mass;  // Of the kernel.
};

// By a GaussGrid, for any queries.
std::optional<DensityEvaluation> PrepareOnGrid(const GaussianSum& sum,
                                               double queries_per_reference);

// By `SumOnLattices`, for these queries alone.
std::optional<Eigen::VectorXd> DensityOnLattices(const GaussianSum& sum,
                                                 const KdTree& queries,
                                                 const RunOptions& options);

}  // namespace copse::internal
