#pragma once

#include "copse/kernels/kde.h"

namespace copse {

enum class BandwidthRule {
  // The points' spread times n^(-1 / (d + 4)). The spread is the root of the
  // mean of the axes' variances. With weights, n is (sum w)^2 / sum w^2.
  kScott,
  // The same, with n (d + 2) / 4 in place of n.
  kSilverman,
  // The bandwidth under which the points are likeliest, when each is left out
  // of its own density. It is a power of 2^(1/8).
  kCrossValidation,
};

// A bandwidth for `Kde` on these points, with their weights if they have any.
// The first two rules are for a Gaussian, and are widened to smooth as much
// with another function. Throws InputError if the points give no bandwidth, as
// when all lie in one place. Collective.
double ChooseBandwidth(const KdTree& points, BandwidthRule rule,
                       KernelFunction function = KernelFunction::kGaussian,
                       const RunOptions& options = {});

}  // namespace copse
