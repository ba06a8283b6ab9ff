#pragma once

#include <Eigen/Core>

namespace copse::internal {

struct Plane {
  Eigen::Vector3d normal;
  Eigen::Vector3d eigenvalues;  // Rising.
  double curvature;
};

// The normal is turned so as not to point away from `towards`. All is NaN for
// the covariance of a line or a point.
Plane PlaneOf(const Eigen::Matrix3d& covariance,
              const Eigen::Vector3d& towards);

}  // namespace copse::internal
