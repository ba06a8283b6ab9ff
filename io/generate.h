#pragma once

#include <cstdint>
#include <string_view>

#include "copse/comm/context.h"
#include "copse/trees/points.h"

namespace copse {

// Describes a synthetic set of points, which depends on nothing but these
// values. docs/files.md gives the extent of each kind, and the random numbers
// that it uses.
struct Sample {
  enum class Kind { kUniform, kClustered, kPlummer, kGrid };

  // Parses KIND:N or KIND:N:D, such as "uniform:1e6". Throws InputError if the
  // text is not valid.
  static Sample Parse(std::string_view text);

  Kind kind = Kind::kUniform;
  std::int64_t points = 0;
  int dimensions = 3;
  std::uint64_t seed = 1;
  // The volume that the points fill. If you scale it along with the number of
  // points, the density and the clumps stay the same, as weak scaling requires.
  double volume = 1;
};

// Collective. Generates the points, and returns this rank's share of the rows.
// The shares follow each other in the order of the ranks.
Matrix<double> Generate(const Context& context, const Sample& sample);

}  // namespace copse
