#pragma once

#include <vector>

#include "copse/io/tables/file_columns.h"
#include "copse/trees/points.h"

namespace copse::internal {

// Collective. For each column of `ids`, the cells of the rows that it names, in
// each of the file's columns. An id of -1 gives missing cells. Each rank holds
// its own rows of those columns meanwhile, and answers for them.
std::vector<std::vector<Cells>> MatchRows(
    const Context& context, FileColumns& source,
    const Eigen::Ref<const Matrix<std::int64_t>>& ids);

}  // namespace copse::internal
