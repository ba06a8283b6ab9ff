#pragma once

#include "copse/io/internal/column_choice.h"
#include "copse/io/internal/file_set.h"
#include "copse/io/read_points.h"

namespace copse::internal {

// As ReadPoints, with messages and notes to suit the purpose. With `files`,
// the same rows can be read again.
PointSet ReadPointsFor(const Purpose& purpose, const Context& context,
                       const Source& source,
                       std::shared_ptr<FileSet>* files = nullptr);

}  // namespace copse::internal
