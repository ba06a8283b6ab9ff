#pragma once

#include <memory>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

// Leica's two formats of text, which hold one scan after another. In PTS, a
// scan starts with the number of its points. In PTX, it starts with the columns
// and rows of its grid, the scanner's place and axes, and a 4 x 4 matrix.
namespace copse::internal {

bool IsPtsOrPtx(const File& file);

// A point of PTX is moved by its scan's matrix, and one at 0 0 0 is missing.
// The last column is `scan`, which numbers the scans from 0.
std::unique_ptr<Table> OpenPtsOrPtx(File file);

}  // namespace copse::internal
