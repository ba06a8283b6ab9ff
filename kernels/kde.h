#pragma once

#include <functional>

#include "copse/kernels/options.h"

namespace copse {

enum class KernelFunction { kGaussian, kEpanechnikov };

struct KdeParameters {
  // The Gaussian's sigma, or the radius of the Epanechnikov kernel's support.
  double bandwidth = internal::kRequired;
  KernelFunction function = KernelFunction::kGaussian;
  // The most relative error of the density at any point. 0 for rounding only.
  double tolerance = 1e-3;
  // For one set: each point's density leaves out its own term and weight.
  bool leave_one_out = false;
};

// The logarithm of the references' density, which integrates to 1, at each
// query that this rank gave; minus infinity where it is zero. In a box, each
// reference counts once, at its nearest image. On the sphere the kernel is of
// the arc, and the density is per square degree. Collective.
Eigen::VectorXd Kde(const KdTree& queries, const KdTree& references,
                    const KdeParameters& parameters,
                    const RunOptions& options = {});
Eigen::VectorXd Kde(const Context& context, const Points& points,
                    const KdeParameters& parameters,
                    const KernelOptions& options = {});
Eigen::VectorXd Kde(const Context& context, const Points& queries,
                    const Points& references, const KdeParameters& parameters,
                    const KernelOptions& options = {});

// A density that is evaluated again and again. All that depends on the
// references alone is worked out once. Its methods are collective.
class PreparedKde {
 public:
  PreparedKde(const KdTree& references, const KdeParameters& parameters);

  // Gives what `Kde` does, within the tolerance.
  Eigen::VectorXd Run(const KdTree& queries,
                      const RunOptions& options = {}) const {
    return run_(queries, options);
  }

 private:
  std::function<Eigen::VectorXd(const KdTree&, const RunOptions&)> run_;
};

}  // namespace copse
