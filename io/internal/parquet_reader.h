#pragma once

#include <memory>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

bool IsParquet(const File& file);

// A list of numbers is a vector, if all its rows are as long as the first.
std::unique_ptr<Table> OpenParquet(File file);

}  // namespace copse::internal
