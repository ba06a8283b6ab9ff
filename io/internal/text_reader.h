#pragma once

#include <memory>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

// A table of text, whose dialect and header are found from its first rows.
std::unique_ptr<Table> OpenText(File file);

}  // namespace copse::internal
