#pragma once

#include <cstdint>
#include <string_view>

#include "copse/comm/context.h"
#include "copse/trees/points.h"

namespace copse {

// A set of points that depends on nothing but these values. docs/files.md gives
// each kind's extent and its stream of random numbers.
struct Sample {
  enum class Kind { kUniform, kClustered, kPlummer, kGrid };

  // From KIND:N or KIND:N:D, such as "uniform:1e6". Throws InputError.
  static Sample Parse(std::string_view text);

  Kind kind = Kind::kUniform;
  std::int64_t points = 0;
  int dimensions = 3;
  std::uint64_t seed = 1;
  // The domain's volume. With the points in step, density and clumps stay as
  // they are, which is what weak scaling needs.
  double volume = 1;
};

// Collective. This rank's share of the rows, in the order of the ranks.
Matrix<double> Generate(const Context& context, const Sample& sample);

}  // namespace copse
