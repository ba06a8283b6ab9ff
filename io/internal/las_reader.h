#pragma once

#include <memory>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

// ASPRS LAS 1.0 to 1.5, point formats 0 to 10, with scale and offset applied.
// It may be compressed, as LAZ.
std::unique_ptr<Table> OpenLas(File file);

}  // namespace copse::internal
