#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string_view>

#include "copse/comm/error.h"
#include "copse/trees/distance.h"

namespace copse::internal {

inline void RequireSet(std::string_view name, double parameter) {
  if (std::isnan(parameter))
    throw InputError(fmt::format("{} is required: set it to a number", name));
}

// Its refusal names the parameter.
inline Radius NamedRadius(std::string_view name, double length) {
  RequireSet(name, length);
  if (length >= 0) return Radius(length);
  throw InputError(fmt::format("{} must be 0 or more, not {}", name, length));
}

}  // namespace copse::internal
