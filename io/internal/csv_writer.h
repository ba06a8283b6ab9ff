#pragma once

#include <filesystem>
#include <string>

#include "copse/comm/context.h"
#include "copse/io/internal/array.h"

namespace copse::internal {

// Collective. One header row, and numbers that read back to the same bits.
void WriteCsv(const Context& context, const Array& array,
              const std::filesystem::path& path);

// Text as one cell that stays text, in a spreadsheet too.
std::string CsvCell(std::string_view text);

}  // namespace copse::internal
