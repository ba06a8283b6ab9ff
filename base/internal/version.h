#pragma once

#include <string_view>

namespace copse::internal {

inline constexpr std::string_view kVersion = "0.2.0";

}  // namespace copse::internal
