#pragma once

#include <memory>
#include <string_view>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

bool StartsAsPly(std::string_view start);

// The vertices of a PLY file: text, or binary of either byte order.
std::unique_ptr<Table> OpenPly(File file);

}  // namespace copse::internal
