#include "copse/kernels/internal/plane.h"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <cmath>
#include <optional>

namespace copse::internal {
namespace {

struct Spreads {
  Eigen::Vector3d values;  // Rising.
  Eigen::Vector3d normal;
};

// For a matrix whose trace is 1. It takes a third of the time of Eigen's closed
// form, and gives nothing where the two least eigenvalues are too close for it.
std::optional<Spreads> ByNewtonsMethod(const Eigen::Matrix3d& a) {
  constexpr double kLeastSlope = 1e-3;
  // The eigenvalues solve x^3 - x^2 + minors x = determinant. From 0, the steps
  // rise to the least.
  const double minors = a(0, 0) * a(1, 1) - a(0, 1) * a(0, 1) +
                        a(0, 0) * a(2, 2) - a(0, 2) * a(0, 2) +
                        a(1, 1) * a(2, 2) - a(1, 2) * a(1, 2);
  const double determinant = a.determinant();
  double least = 0;
  double step = 1;
  // Most surfaces need no more than these, so the loop's end is predicted.
  constexpr int kUsualSteps = 4;
  for (int done = 0; done < kUsualSteps || step > 1e-10;
       ++done, least += step) {
    const double slope = (3 * least - 2) * least + minors;
    if (!(slope > kLeastSlope)) return std::nullopt;
    step = (determinant - ((least - 1) * least + minors) * least) / slope;
  }
  // The rows of this matrix lie in the plane.
  const Eigen::Matrix3d flat = a - least * Eigen::Matrix3d::Identity();
  Eigen::Matrix3d crosses;
  for (int i = 0; i < 3; ++i)
    crosses.col(i) = flat.col((i + 1) % 3).cross(flat.col((i + 2) % 3));
  const int of_two = crosses(1, 1) > crosses(0, 0) ? 1 : 0;
  const int longest =
      of_two + (2 - of_two) * int{crosses(2, 2) > crosses(of_two, of_two)};
  const Eigen::Vector3d normal =
      crosses.col(longest) * (1 / crosses.col(longest).norm());
  // What the plane's two axes differ by, with no cancellation.
  const double middle = (1 - least) / 2;
  const double half_gap =
      (flat - (middle - least) *
                  (Eigen::Matrix3d::Identity() - normal * normal.transpose()))
          .norm() *
      std::sqrt(0.5);
  return Spreads{{least, middle - half_gap, middle + half_gap}, normal};
}

Spreads ByIteration(const Eigen::Matrix3d& a) {
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solved(a);
  return {solved.eigenvalues(), solved.eigenvectors().col(0)};
}

}  // namespace

Plane PlaneOf(const Eigen::Matrix3d& covariance,
              const Eigen::Vector3d& towards) {
  // Rounding alone can give a line this much width.
  constexpr double kLeastWidth = 1e-12;
  const auto none = [] { return Plane{{NAN, NAN, NAN}, {NAN, NAN, NAN}, NAN}; };
  const double trace = covariance.trace();
  if (!std::isnormal(trace)) return none();
  const Eigen::Matrix3d scaled = covariance * (1 / trace);
  const std::optional<Spreads> quick = ByNewtonsMethod(scaled);
  auto [values, normal] = quick ? *quick : ByIteration(scaled);
  if (!(values[1] > kLeastWidth * values[2])) return none();
  values = values.cwiseMax(0);
  double along = normal.dot(towards);
  // A tie is settled by z, y and x in turn.
  for (int axis = 2; along == 0 && axis >= 0; --axis) along = normal[axis];
  normal *= std::copysign(1, along);
  normal.array() += 0.0;  // The sum turns -0 into 0.
  return {normal, values * trace, values[0]};
}

}  // namespace copse::internal
