#include "copse/io/tables/column_selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "copse/io/internal/column_choice.h"
#include "copse/io/internal/las_header.h"
#include "copse/io/internal/words.h"

namespace copse::internal {

bool IsOfPlaces(std::string_view format) { return IsAmong(format, "PLY LAS"); }

ColumnSelection SelectColumns(const FileSet& files, const Schema& schema,
                              const std::vector<std::string>& keep,
                              const std::vector<std::string>& axis_names,
                              std::string_view format) {
  ColumnSelection taken{FindColumns(schema, keep, files.names[files.first])};
  const auto include = [&](int column) {
    const auto found = std::ranges::find(taken.columns, column);
    if (found == taken.columns.end()) taken.columns.push_back(column);
  };
  const auto all = static_cast<int>(schema.columns.size());
  const auto standard = format == "LAS" && schema.las
                            ? std::ssize(schema.las->StandardFields())
                            : 0;
  if (keep.empty()) {
    taken.columns.resize(all);
    std::iota(taken.columns.begin(), taken.columns.end(), 0);
  }
  for (int column = 0; column < standard; ++column) include(column);

  std::vector<std::string> names;
  for (const TableColumn& column : schema.columns) names.push_back(column.name);
  for (std::size_t axis = 0; axis < axis_names.size(); ++axis) {
    std::string& name = names[files.coordinates[axis]];
    if (name.empty() && std::ranges::count(names, axis_names[axis]) == 0)
      name = axis_names[axis];
  }
  for (std::size_t axis = 0; axis < 3 && IsOfPlaces(format); ++axis) {
    const std::string name = {"xyz"[axis]};
    auto found = std::ranges::find(names, name);
    if (found == names.end() && format == "LAS")
      found = std::ranges::find(names, name, Lowered);
    const auto column = static_cast<int>(found - names.begin());
    if (found != names.end()) include(column);
    if (found != names.end() && !schema.columns[column].heading.empty()) {
      taken.names[std::ranges::find(taken.columns, column) -
                  taken.columns.begin()] = name;
    } else if (found == names.end() && axis < files.coordinates.size()) {
      taken.names[taken.columns.size()] = name;
      taken.columns.push_back(files.coordinates[axis]);
    }
  }
  for (std::size_t place = 0; place < taken.columns.size(); ++place) {
    const int column = taken.columns[place];
    if (names[column] != schema.columns[column].name)
      taken.names.emplace(place, names[column]);
  }
  return taken;
}

}  // namespace copse::internal
