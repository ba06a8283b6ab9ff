#include "copse/tests/formulas/formula_case.h"

#include <cmath>

#include "copse/framework/checker/awkward_points.h"
#include "copse/tests/support/oracle.h"

namespace copse::test {
namespace {

Matrix<double> PointsIn(const Space& space, int seed, int count,
                        int dimensions) {
  if (!space.on_sphere())
    return internal::AwkwardPoints(seed, count, dimensions);
  return internal::AwkwardPoints(seed, count, 2) * (seed % 2 == 0 ? 1 : 89);
}

}  // namespace

CasePoints::CasePoints(const Setting& setting, const Matrix<double>& points,
                       const Space& space, int seed)
    : tree(setting.Build(points, space)),
      coordinates(points.rows(), tree.dimensions()) {
  const auto ids = AllGather(tree.context(), tree.owned_ids());
  const auto owned = AllGather(tree.context(), tree.owned_coordinates());
  for (int i = 0; i < ids.size(); ++i) coordinates.row(ids[i]) = owned.row(i);
  DrawColumns(seed);
}

void CasePoints::DrawColumns(int seed) {
  const std::vector<double> specials = {
      0, -0.0, kInfinity, -kInfinity, std::nan(""), 1e308, 5e-324};
  masses = odd = Eigen::VectorXd(rows());
  labels.resize(rows());
  velocities.resize(rows(), 2);
  for (int i = 0; i < rows(); ++i) {
    // Columns follow the place in part, so that nodes have narrow ranges.
    const double x = coordinates(i, 0);
    const auto draw = [&](int what, int most) {
      return Draw(seed, 8 * i + what, 0, most);
    };
    masses[i] = seed % 2 == 0 ? draw(0, 200) / 100.0 : std::abs(x) + 0.5;
    labels[i] = draw(1, 9) == 0 ? draw(2, 3) : static_cast<int>(3 * x);
    velocities.row(i) << x - 0.5, draw(3, 20) - 10;
    const int special =
        draw(4, 3) == 0 ? draw(5, 6) : static_cast<int>(14 * std::abs(x));
    odd[i] = special < 7 && (seed >> special) % 3 != 0 ? specials[special]
                                                       : x - 0.75;
  }
  const Context& context = tree.context();
  tree.SetColumn(kMass, ShareOf(context, masses));
  tree.SetColumn("odd", ShareOf(context, odd));
  tree.SetColumn(kLabel, ShareOf(context, labels));
  tree.SetColumn(kVelocity, ShareOf(context, velocities));
}

FormulaCase::FormulaCase(int seed, int most_points, int most_dimensions)
    : setting(seed),
      dimensions(seed % 7 == 6 ? 3 : Draw(seed, 0, 1, most_dimensions)),
      space(seed % 7 == 6 ? Space::Sphere() : DrawSpace(seed, dimensions)),
      one_set(Draw(seed, 1, 0, 2) > 0),
      references(
          setting,
          PointsIn(space, seed, Draw(seed, 2, most_points / 4, most_points),
                   dimensions),
          space, seed),
      queries(one_set ? references
                      : CasePoints(
                            setting,
                            PointsIn(space, seed / 2,
                                     Draw(seed, 3, 1, most_points), dimensions),
                            space, seed + 1)),
      options{.self_pairs = Draw(seed, 4, 0, 3) == 0,
              .machine_code = Draw(seed, 6, 0, 2) > 0,
              .run = setting.run},
      squares(Matrix<double>::Zero(queries.rows(), references.rows())) {
  if (one_set && Draw(seed, 5, 0, 3) == 0) queries.DrawColumns(seed + 1);
  for (int q = 0; q < queries.rows(); ++q) {
    for (int r = 0; r < references.rows(); ++r) {
      for (int axis = 0; axis < dimensions; ++axis)
        squares(q, r) += Offset(q, r, axis) * Offset(q, r, axis);
    }
  }
  distances = squares.unaryExpr([&](double square) {
    return Distance(square, space.on_sphere()).value();
  });
}

double FormulaCase::Offset(std::int64_t query, std::int64_t reference,
                           int axis) const {
  const double direct = references.coordinates(reference, axis) -
                        queries.coordinates(query, axis);
  const std::vector<double>& sides = space.sides();
  const double side = sides.empty() ? 0 : sides[axis % sides.size()];
  return 2 * std::abs(direct) > side ? direct - std::copysign(side, direct)
                                     : direct + 0.0;
}

void FormulaCase::ForEachPair(
    const std::function<void(std::int64_t, std::int64_t)>& visit) const {
  for (std::int64_t q = 0; q < queries.rows(); ++q) {
    for (std::int64_t r = 0; r < references.rows(); ++r) {
      if (!one_set || options.self_pairs || q != r) visit(q, r);
    }
  }
}

}  // namespace copse::test
