#pragma once

#include <string>
#include <vector>

#include "copse/comm/context.h"
#include "copse/trees/points.h"

namespace copse {

// Names the files to read as one set of points. docs/files.md describes the
// formats.
struct Source {
  // File names or glob patterns. The ids continue from one file to the next.
  std::vector<std::string> files{};
  // The columns that hold the coordinates, by name or by number from 0. The
  // default is x, y, and z if there is one. If the file's columns have no
  // names, it is all the numeric columns except the extra ones.
  std::vector<std::string> columns{};
  // Other columns to read for each point, such as its weight.
  std::vector<std::string> extra_columns{};
  // If true, the default coordinates are ra and dec, or lon and lat.
  bool on_sphere = false;
};

// `points` and `extras` hold this rank's share of the rows. The other members
// are the same on all ranks.
struct PointSet {
  Matrix<double> points{};
  Matrix<double> extras{};
  // The files that were read, with the glob patterns expanded.
  std::vector<std::string> files{};
  // The columns that were taken as the coordinates.
  std::vector<std::string> columns{};
  // Warnings for the user about anything that looks wrong.
  std::vector<std::string> notes{};
};

// Collective. Each rank reads one range of the rows, in the order of the ranks.
// If that fails, throws an InputError that names the file, the place and the
// cause.
PointSet ReadPoints(const Context& context, const Source& source);

}  // namespace copse
