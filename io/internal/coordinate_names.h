#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace copse::internal {

// The names under which coordinates are found unasked, in lower case. Of the
// sets that a file has, the earliest is taken.
const std::vector<std::vector<std::string>>& CoordinateNames(bool on_sphere);

// Whether one of those sets has the name, in any letter case, for this axis.
bool NamesAxis(std::string_view name, int axis, bool on_sphere);
bool NamesAxis(std::string_view name, int axis);

// The usual names of a "redshift" or a "distance", best first.
std::vector<std::string> RadialNames(std::string_view radial);

}  // namespace copse::internal
