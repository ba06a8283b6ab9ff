#pragma once

#include <memory>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// NumPy's format, versions 1 to 3: a vector or matrix of numbers in either
// order, or a vector of records with named fields.
std::unique_ptr<Table> OpenNpy(File file);

}  // namespace copse::internal
