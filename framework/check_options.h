#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "copse/base/internal/language.h"

namespace copse {

// Says what `CheckRule` tries, and how closely the answers must agree.
struct CheckOptions {
  // The numbers of dimensions to try, unless the rule has a kDimensions.
  std::vector<int> dimensions = {1, 2, 3, 5};
  // Whether to try periodic boxes too. Their side is 1.
  bool periodic = true;
  // Whether to try queries that are a separate set from the references too.
  bool two_sets = true;
  // Integers must be equal. Doubles may differ by `relative_tolerance` times
  // the largest value in their row, plus `absolute_tolerance`.
  double relative_tolerance = 1e-9;
  double absolute_tolerance = 0;
  // The lowest and highest value to put in a column, by the column's name. By
  // default, doubles range from 0 to 1. Integers range from 0 to 3, but stay
  // below the number of points.
  std::map<std::string, std::pair<double, double>> columns{};
  int cases = 240;
  std::uint64_t seed = 0;
  // Whether to try the sphere too, if three dimensions are tried. By default it
  // is tried when boxes are.
  std::optional<bool> sphere{};
  // Whether to try points that lie far from the origin, where rounding errors
  // are larger.
  bool far_from_origin = true;
  // If set, it receives the names of the parts that Copse found in the rule.
  std::vector<std::string>* parts = nullptr;
  // How many numbers each point gets in a column whose type is a std::vector.
  int vector_width = 4;
};

}  // namespace copse
