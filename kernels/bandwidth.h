#pragma once

#include "copse/kernels/kde.h"

namespace copse {

enum class BandwidthMethod {
  // Scott's rule: the spread of the points times n^(-1 / (d + 4)). The spread
  // is the square root of the mean of the axes' variances. With weights, n is
  // (sum w)^2 / sum w^2.
  kScott,
  // Silverman's rule, which is the same with n (d + 2) / 4 in place of n.
  kSilverman,
  // The bandwidth that makes the points most likely when each is left out of
  // its own density. It is always a power of 2^(1/8).
  kCrossValidation,
};

// Collective. Chooses a bandwidth for `Kde` on these points, using their
// weights if they have any. Scott's and Silverman's rules are for a Gaussian.
// For another function, the bandwidth is widened so that it smooths just as
// much. Throws InputError if the points give no bandwidth, as when they all lie
// in one place.
double ChooseBandwidth(const KdTree& points, BandwidthMethod method,
                       KernelFunction function = KernelFunction::kGaussian,
                       const RunOptions& options = {});

}  // namespace copse
