#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

inline constexpr std::string_view kFitsMagic = "SIMPLE  =";

// A binary or ASCII table: the first, unless `inner` is /NAME or /NUMBER.
std::unique_ptr<Table> OpenFits(File file, const std::string& inner);

}  // namespace copse::internal
