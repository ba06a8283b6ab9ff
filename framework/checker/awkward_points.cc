#include "copse/framework/checker/awkward_points.h"

#include <cmath>

#include "copse/base/internal/hash.h"

namespace copse::internal {

Matrix<double> AwkwardPoints(std::uint64_t seed, std::int64_t count,
                             int dimensions) {
  enum Kind { kUniform, kClumps, kLattice, kRepeats, kLine, kKinds };
  constexpr int kPlaces = 7;
  const std::uint64_t stream = SplitMix(seed, 0);
  std::uint64_t drawn = 0;
  const auto draw = [&] { return UnitInterval(SplitMix(stream, drawn++)); };

  const Matrix<double> places =
      Matrix<double>::NullaryExpr(kPlaces, dimensions, draw);
  Matrix<double> points(count, dimensions);
  for (std::int64_t row = 0; row < count; ++row) {
    const auto place = static_cast<int>(draw() * kPlaces);
    const double along = draw();
    for (int axis = 0; axis < dimensions; ++axis) {
      double& x = points(row, axis) = places(place, axis);
      switch (seed % kKinds) {
        case kUniform:
          x = draw();
          break;
        case kClumps:
          x += (draw() - x) * std::pow(0.3, place + 1);
          break;
        case kLattice:
          x = std::floor(draw() * 8) / 8;
          break;
        case kLine:
          x = along * places(0, axis);
          break;
        default:
          break;
      }
    }
  }
  return points;
}

}  // namespace copse::internal
