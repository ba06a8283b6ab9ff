#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "copse/comm/context.h"
#include "copse/io/internal/array.h"
#include "copse/io/internal/hdf5_handle.h"

namespace copse::internal {

// All that comes before the values, in a file of one dataset. `texts` become
// its attributes. Throws Error if the library will not make such a dataset.
std::string LayOutHdf5(const std::string& name, hid_t type,
                       const std::vector<std::int64_t>& shape,
                       const std::map<std::string, std::string>& texts = {});

// Collective. A file with one dataset, of the array's name. Rank 0 lays it out,
// and each rank writes its rows there, so no parallel HDF5 is needed.
void WriteHdf5(const Context& context, const Array& array,
               const std::filesystem::path& path);

}  // namespace copse::internal
