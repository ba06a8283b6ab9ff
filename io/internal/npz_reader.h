#pragma once

#include <memory>
#include <string>

#include "copse/io/internal/table.h"
#include "copse/io/unpacking/zip.h"

namespace copse::internal {

// NumPy's archive of arrays. `inner` is /NAME, for the array that has the
// points. Without it, they are in vectors such as x and y, or else in the only
// matrix. The other arrays of that length are columns, by their names.
std::unique_ptr<Table> OpenNpz(const File& file, const ZipArchive& archive,
                               const std::string& inner);

}  // namespace copse::internal
