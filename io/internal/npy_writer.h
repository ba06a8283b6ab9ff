#pragma once

#include <filesystem>

#include "copse/comm/context.h"
#include "copse/io/internal/array.h"

namespace copse::internal {

// Collective. Each rank writes its rows into the one file.
void WriteNpy(const Context& context, const Array& array,
              const std::filesystem::path& path);

}  // namespace copse::internal
