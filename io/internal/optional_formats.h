#pragma once

#include <string>
#include <string_view>

// Formats whose libraries are built in only where they are found.
namespace copse::internal {

// Those of this build, such as "Parquet LAZ", or "none".
std::string OptionalFormats();

// Says that this build lacks the format, and how to get one that has it.
std::string HowToBuildIn(std::string_view format, std::string_view library);

}  // namespace copse::internal
