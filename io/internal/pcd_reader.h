#pragma once

#include <memory>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

bool IsBinaryPcd(const File& file);

// The Point Cloud Library's format, as `binary` or `binary_compressed`. As
// `ascii`, it is a table of text.
std::unique_ptr<Table> OpenBinaryPcd(File file);

}  // namespace copse::internal
