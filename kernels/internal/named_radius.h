#pragma once

#include <fmt/format.h>

#include <string_view>

#include "copse/comm/error.h"
#include "copse/trees/distance.h"

namespace copse::internal {

// Its refusal names the parameter.
inline Radius NamedRadius(std::string_view name, double length) {
  if (length >= 0) return Radius(length);
  throw InputError(fmt::format("{} must be 0 or more, not {}", name, length));
}

}  // namespace copse::internal
