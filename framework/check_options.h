#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "copse/base/internal/language.h"

namespace copse {

// What `CheckRule` tries, and how closely the answers must agree.
struct CheckOptions {
  std::vector<int> dimensions = {1, 2, 3, 5};  // Unless the rule fixes them.
  bool periodic = true;                        // Boxes too, of side 1.
  bool two_sets = true;  // Queries apart from the references too.
  // Integers must be equal. Doubles may differ by the first times the largest
  // in their row, plus the second.
  double relative_tolerance = 1e-9;
  double absolute_tolerance = 0;
  // The low and high of a column's values, by its name. Otherwise doubles are
  // from 0 to 1, and integers from 0 to 3 but below the number of points.
  std::map<std::string, std::pair<double, double>> columns{};
  int cases = 240;
  std::uint64_t seed = 0;
  // Whether to try the sphere too, if three dimensions are tried. By default it
  // is tried when boxes are.
  std::optional<bool> sphere{};
  // Whether to try points that lie far from the origin, where more is rounded.
  bool far_from_origin = true;
  // If set, it receives the names of the parts that Copse found in the rule.
  std::vector<std::string>* parts = nullptr;
  // The length of the values in a column whose type is a std::vector.
  int vector_width = 4;
};

}  // namespace copse
