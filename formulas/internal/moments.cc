#include "copse/formulas/internal/moments.h"

#include <algorithm>
#include <cmath>

namespace copse::internal {

int Moments::VariableOfTerm(int term) const {
  return dimensions_ + 1 +
         static_cast<int>(std::ranges::find(terms_, term) - terms_.begin());
}

// Differences from the mean are pooled, since sums of powers would cancel.
void Moments::Pool(std::span<const Part> parts, std::span<double> stat) const {
  using Square = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0,
                               kMostVariables, kMostVariables>;
  const int size = variables();
  const int square = square_variable();
  double& total = stat[weight()];
  for (const Part& part : parts) total += part.weight;
  if (total == 0) return;
  Eigen::Map<Eigen::VectorXd> center(&stat[mean(0)], size);
  for (const Part& part : parts) center += part.weight / total * part.mean;
  // A part's squares were measured from its own mean.
  const auto shift_of = [&](const Part& part) {
    return Vector(part.mean.head(dimensions_) - center.head(dimensions_));
  };
  for (const Part& part : parts)
    center[square] += part.weight / total * shift_of(part).squaredNorm();

  Eigen::Map<Eigen::MatrixXd> pooled(&stat[covariance(0, 0)], size, size);
  for (const Part& part : parts) {
    const Vector shift = shift_of(part);
    Vector step = part.mean - center;
    step[square] += shift.squaredNorm();
    Square own = step.lazyProduct(step.transpose());
    if (part.covariance != nullptr) {
      Square moved = Square::Map(part.covariance, size, size);
      for (int axis = 0; axis < dimensions_; ++axis)
        moved.row(square) += 2 * shift[axis] * moved.row(axis);
      for (int axis = 0; axis < dimensions_; ++axis)
        moved.col(square) += 2 * shift[axis] * moved.col(axis);
      own += moved;
    }
    pooled += part.weight / total * own;
  }
  for (int i = 0; i < size; ++i)
    stat[deviation(i)] = std::sqrt(std::abs(pooled(i, i)));
  // Both the trace and the greatest sum of a row bound the eigenvalues.
  const auto spatial = pooled.topLeftCorner(dimensions_, dimensions_);
  stat[spread()] = std::sqrt(
      std::min(spatial.trace(), spatial.cwiseAbs().rowwise().sum().maxCoeff()));
}

}  // namespace copse::internal
