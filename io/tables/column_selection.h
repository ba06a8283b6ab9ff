#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "copse/io/internal/file_set.h"

namespace copse::internal {

// Whether the format's rows are points, which must have x, y and z.
bool IsOfPlaces(std::string_view format);

// The columns of a set's first file that a table takes.
struct ColumnSelection {
  std::vector<int> columns;
  // By place, the names of those that do not keep their own.
  std::map<std::size_t, std::string> names{};
};

// Those that `keep` names, or all, and those that the format must have. If it
// needs x, y and z, and the file has no such columns, they are copies of the
// coordinates. Coordinates with no names get `axis_names`.
ColumnSelection SelectColumns(const FileSet& files, const Schema& schema,
                              const std::vector<std::string>& keep,
                              const std::vector<std::string>& axis_names,
                              std::string_view format);

}  // namespace copse::internal
