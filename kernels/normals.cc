#include "copse/kernels/normals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <tuple>

#include "copse/kernels/internal/covariance_rules.h"
#include "copse/kernels/internal/magnify.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/parameter_checks.h"
#include "copse/kernels/internal/plane.h"
#include "copse/kernels/internal/weights.h"

namespace copse {
namespace {

void CheckNormals(const KdTree& points, const NormalParameters& parameters) {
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

SurfaceNormals Normals(const KdTree& points, const NormalParameters& parameters,
                       const RunOptions& options) {
  CheckNormals(points, parameters);
  const auto& [k, radius, viewpoint] = parameters;
  const auto trees = internal::Magnify(points, points,
                                       {.length = radius.value_or(kInfinity),
                                        .reports_distances = true,
                                        .orders_neighbors = k.has_value()});
  const KdTree& tree = trees.references;
  // The covariances are replaced by the results, in a loop of its own. There
  // the processor overlaps the long chains of steps of several points.
  SurfaceNormals found;
  std::tie(found.normals, found.eigenvalues) =
      k ? Run(internal::CovarianceOfNearestRule{{*k}, {}}, tree, tree, options)
        : Run(
              internal::CovarianceWithinRule{
                  {}, trees.RadiusOf(radius.value_or(0))},
              tree, tree, options);
  const Context& context = points.context();
  Matrix<double> towards;
  if (viewpoint) {
    towards = AsResultRows(
        points, internal::Evaluated<Matrix<double>>(
                    context, (-points.owned_coordinates()).rowwise() +
                                 Eigen::RowVector3d(viewpoint->data())));
  }
  const bool has_viewpoint = viewpoint.has_value();
  found.curvature = internal::VectorOf(context, points.rows(), [&](auto row) {
    auto own = Eigen::Vector3d::Map(&found.normals(row, 0));
    auto mixed = Eigen::Vector3d::Map(&found.eigenvalues(row, 0));
    Eigen::Matrix3d covariance;
    covariance << own[0], mixed[0], mixed[2], mixed[0], own[1], mixed[1],
        mixed[2], mixed[1], own[2];
    const internal::Plane plane = internal::PlaneOf(
        covariance, has_viewpoint ? Eigen::Vector3d(&towards(row, 0))
                                  : Eigen::Vector3d::UnitZ());
    own = plane.normal;
    mixed = plane.eigenvalues;
    return plane.curvature;
  });
  trees.UnscaleDistances(found.eigenvalues);  // Twice, as they are squares.
  trees.UnscaleDistances(found.eigenvalues);
  return found;
}

SurfaceNormals Normals(const Context& context, const Points& points,
                       const NormalParameters& parameters,
                       const KernelOptions& options) {
  return Normals(internal::BuildUnweighted(context, points, options),
                 parameters, options.run);
}

}  // namespace copse
