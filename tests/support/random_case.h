#pragma once

#include <cstdint>

#include "copse/tests/support/ranks.h"

namespace copse::test {

struct CaseLimits {
  int most_dimensions = 6;
  bool two_sets = true;
  bool periodic = true;
  int least_dimensions = 1;
  bool metrics = false;  // Manhattan and Chebyshev too.
};

// Awkward points drawn from a seed, with their trees in a drawn setting and all
// their distances by brute force.
struct RandomCase {
  explicit RandomCase(int seed, const CaseLimits& limits = {});

  // One that some pair has, so that boundaries are tried. Short ones are
  // likelier.
  double SomeDistance(int what) const;

  // From 0 to 2, one for each of `count` points, and a tenth of them 0.
  Eigen::VectorXd Weights(std::int64_t count) const;

  int seed;
  Setting setting;
  int dimensions;
  Space space;
  bool one_set;
  Matrix<double> points;
  Matrix<double> queries;
  Matrix<double> distances;
  KdTree tree;
  KdTree query_tree;
};

}  // namespace copse::test
