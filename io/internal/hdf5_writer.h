#pragma once

#include <filesystem>

#include "copse/comm/context.h"
#include "copse/io/internal/array.h"

namespace copse::internal {

// Collective. A file with one dataset, of the array's name. Rank 0 lays it out,
// and each rank writes its rows there, so no parallel HDF5 is needed.
void WriteHdf5(const Context& context, const Array& array,
               const std::filesystem::path& path);

}  // namespace copse::internal
