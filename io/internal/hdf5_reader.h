#pragma once

#include <memory>
#include <string>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

bool IsHdf5(const File& file);

// The dataset or group at `path` or, if that is empty, the only candidate. A
// matrix's neighbours in its group can be asked for by name.
std::unique_ptr<Table> OpenHdf5(File file, const std::string& path);

}  // namespace copse::internal
