#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "copse/formulas/over.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {

inline constexpr Column<"mass"> kMass;
inline constexpr Column<"label", std::int64_t> kLabel;
inline constexpr Column<"velocity", std::array<double, 2>> kVelocity;

// One side's points, whole on every rank, and their tree.
struct CasePoints {
  CasePoints(const Setting& setting, const Matrix<double>& points,
             const Space& space, int seed);

  // Gives the points other columns.
  void DrawColumns(int seed);
  std::int64_t rows() const { return coordinates.rows(); }

  KdTree tree;
  Matrix<double> coordinates;  // As a formula sees them.
  Eigen::VectorXd masses;      // From 0 to 2.
  Eigen::VectorXd odd;         // With both zeros, infinities and NaN.
  Eigen::VectorX<std::int64_t> labels;
  Matrix<double> velocities;
};

// Awkward points with columns, in a space and a setting that are drawn from a
// seed, and their geometry by plain loops.
struct FormulaCase {
  FormulaCase(int seed, int most_points, int most_dimensions = 5);

  double Offset(std::int64_t query, std::int64_t reference, int axis) const;
  PairSet Pairs() const { return Over(queries.tree, references.tree, options); }
  const Context& context() const { return setting.context; }

  // Calls visit(query, reference) for each pair, in the order of their ids.
  void ForEachPair(
      const std::function<void(std::int64_t, std::int64_t)>& visit) const;

  Setting setting;
  int dimensions;
  Space space;
  bool one_set;
  CasePoints references;
  CasePoints queries;
  OverOptions options;
  Matrix<double> squares;
  Matrix<double> distances;
};

}  // namespace copse::test
