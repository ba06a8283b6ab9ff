#include "copse/kernels/normals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/Eigenvalues>
#include <cmath>
#include <utility>

#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/plane_rules.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

void CheckNormals(const KdTree& points, const NormalsParameters& parameters) {
  const auto& [k, radius, viewpoint] = parameters;
  const auto place = viewpoint.value_or(std::array<double, 3>{});
  internal::RequireSameCall(
      "Normals",
      fmt::format("k = {}, radius = {}, viewpoint = {}",
                  k ? fmt::to_string(*k) : "none",
                  radius ? fmt::to_string(*radius) : "none",
                  viewpoint ? fmt::to_string(fmt::join(place, " ")) : "none"),
      points, points);
  internal::RequireThreeDimensions("normals", points);
  if (k.has_value() == radius.has_value())
    throw InputError("normals need either k or a radius");
  if (k) internal::RequireOthers(*k, 2, points);
  if (radius) internal::RequireLength("radius", *radius);
  for (const double x : place) {
    if (!(std::abs(x) <= 1e150))
      throw InputError("the viewpoint must lie within 1e150 of the origin");
  }
  const Space space = points.space();
  if (viewpoint && !(space.sides().empty() && space.means().empty()))
    throw InputError("a viewpoint needs open space, with no box or scales");
}

}  // namespace

internal::Plane internal::PlaneOf(const Eigen::Matrix3d& covariance,
                                  const Eigen::Vector3d& towards) {
  // The closed form is quick, but loses half its digits where the two least
  // eigenvalues are close, as they are near a line.
  constexpr double kLeastGap = 1e-3;
  // Rounding alone can give a line this much width.
  constexpr double kLeastWidth = 1e-12;
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> axes;
  axes.computeDirect(covariance);
  const Eigen::Vector3d& found = axes.eigenvalues();
  if (!(std::min(found[1] - found[0], found[2] - found[1]) >
        kLeastGap * found[2])) {
    axes.compute(covariance);
  }
  if (!(found[1] > kLeastWidth * found[2]))
    return {{NAN, NAN, NAN}, {NAN, NAN, NAN}, NAN};
  const Eigen::Vector3d spreads = found.cwiseMax(0);
  Eigen::Vector3d normal = axes.eigenvectors().col(0);
  // A tie is settled by z, y and x in turn.
  if (std::tuple(normal.dot(towards), normal.z(), normal.y(), normal.x()) <
      std::tuple(0, 0, 0, 0)) {
    normal = -normal;
  }
  normal.array() += 0.0;  // The sum turns -0 into 0.
  return {{normal.x(), normal.y(), normal.z()},
          {spreads[0], spreads[1], spreads[2]},
          spreads[0] / spreads.sum()};
}

SurfaceNormals Normals(const KdTree& points,
                       const NormalsParameters& parameters,
                       const RunOptions& options) {
  CheckNormals(points, parameters);
  const auto& [k, radius, viewpoint] = parameters;
  const auto trees = internal::Magnify(points, points,
                                       {.length = radius.value_or(kInfinity),
                                        .reports_distances = true,
                                        .orders_neighbors = k.has_value()});
  const KdTree& tree = trees.references;
  internal::FitsPlanes fit{viewpoint.has_value(),
                           viewpoint.value_or(std::array<double, 3>{})};
  for (double& x : fit.viewpoint)
    x = std::clamp(x * trees.factor, -1e300, 1e300);
  auto [normals, eigenvalues, curvature] =
      k ? Run(internal::PlaneOfNearestRule{{*k}, fit}, tree, tree, options)
        : Run(internal::PlaneWithinRule{fit,
                                        trees.RadiusOf(radius.value_or(0))},
              tree, tree, options);
  trees.UnscaleDistances(eigenvalues);  // Twice, as they are squares.
  trees.UnscaleDistances(eigenvalues);
  return {std::move(normals), std::move(eigenvalues), std::move(curvature)};
}

SurfaceNormals Normals(const Context& context, const Points& points,
                       const NormalsParameters& parameters,
                       const KernelOptions& options) {
  return Normals(internal::BuildUnweighted(context, points, options),
                 parameters, options.run);
}

}  // namespace copse
