#include "copse/io/tables/table_format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "copse/io/internal/words.h"

namespace copse::internal {

std::vector<ColumnGroup> TablePlan::Groups() const {
  std::set<std::string> names;
  for (const OutputColumn& column : columns) names.insert(column.name);
  std::vector<ColumnGroup> groups;
  for (int i = 0; i < std::ssize(columns); ++i) {
    const OutputColumn& column = columns[i];
    if (!groups.empty()) {
      auto& [whole, first, width, is_vector] = groups.back();
      if (is_vector && column.type() == whole.type() &&
          column.unit == whole.unit &&
          column.name == fmt::format("{}[{}]", whole.name, width)) {
        whole.profile = whole.profile + column.profile;
        ++width;
        continue;
      }
    }
    const std::string stem = column.name.substr(0, column.name.rfind('['));
    const bool is_vector = column.name.ends_with("[0]") && !stem.empty() &&
                           column.type() != kTextCells && !names.contains(stem);
    groups.push_back({column, i, 1, is_vector});
    if (is_vector) groups.back().whole.name = stem;
  }
  return groups;
}

void TablePlan::Refuse(std::string_view what) const {
  throw InputError(fmt::format(
      "{}: {} cannot hold {}: choose the columns with --keep, or write another "
      "format, such as .csv",
      path, format, what));
}

void TablePlan::Refuse(const OutputColumn& column,
                       std::string_view which) const {
  Refuse(fmt::format("the column {}, {}", Quoted(column.name), which));
}

void TablePlan::RequireDistinctNames() const {
  std::set<std::string> names;
  for (const OutputColumn& column : columns) {
    if (!names.insert(column.name).second)
      Refuse("two columns named " + Quoted(column.name));
  }
}

void TablePlan::RequireNoText() const {
  constexpr std::size_t kMostNamed = 10;
  std::vector<std::string> names;
  for (const OutputColumn& column : columns) {
    if (column.type() == kTextCells && names.size() <= kMostNamed)
      names.push_back(names.size() < kMostNamed ? Quoted(column.name) : "...");
  }
  if (!names.empty())
    Refuse(fmt::format("text, as in {}", fmt::join(names, ", ")));
}

}  // namespace copse::internal
