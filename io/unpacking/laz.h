#pragma once

#include <cstdint>

#include "copse/io/internal/file.h"
#include "copse/io/internal/las_header.h"

namespace copse::internal {

// The point records of a LAZ file, as a LAS file would hold them.
File UnpackedLaz(const File& file, const LasHeader& header, std::int64_t count);

}  // namespace copse::internal
