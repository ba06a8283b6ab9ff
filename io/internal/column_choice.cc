#include "copse/io/internal/column_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "copse/comm/error.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr int kMostListed = 40;

class ColumnChooser {
 public:
  ColumnChooser(const Schema& schema, const std::string& file)
      : schema_(schema), file_(file) {
    for (const TableColumn& column : schema.columns)
      names_.push_back(column.name);
  }

  int Require(const std::string& wanted) const {
    std::optional<std::int64_t> column = Find(wanted);
    if (std::ranges::count(schema_.odd_columns, wanted) > 0)
      Refuse(Quoted(wanted) + " has another number of rows than the rest.");
    if (!column) column = ParseInteger(wanted);
    if (!column || *column < 0 || *column >= std::ssize(names_)) {
      Refuse(fmt::format("it has no column {}.{}", Quoted(wanted),
                         Suggestion(wanted, names_)));
    }
    return static_cast<int>(*column);
  }

  // A name such as pos also stands for pos[0], pos[1] and so on.
  void RequireAxes(const std::string& wanted, std::vector<int>& columns) const {
    if (Find(wanted) || !Find(wanted + "[0]"))
      return columns.push_back(Require(wanted));
    for (int axis = 0;
         const auto column = Find(fmt::format("{}[{}]", wanted, axis)); ++axis)
      columns.push_back(*column);
  }

  std::vector<int> Defaults(bool on_sphere,
                            const std::vector<int>& extras) const {
    using Names = std::vector<std::string>;
    const auto candidates =
        on_sphere ? std::vector<Names>{{"ra", "dec"},
                                       {"lon", "lat"},
                                       {"longitude", "latitude"}}
                  : std::vector<Names>{{"x", "y", "z"}, {"x", "y"}};
    for (const Names& names : candidates) {
      std::vector<int> found;
      for (const std::string& name : names) {
        const auto column = Find(name);
        if (column && !schema_.columns[*column].by_name_only)
          found.push_back(*column);
      }
      if (found.size() == names.size()) return found;
    }
    std::vector<int> numeric;
    for (int column = 0; column < std::ssize(names_); ++column) {
      if (schema_.columns[column].numeric &&
          !schema_.columns[column].by_name_only &&
          std::ranges::count(extras, column) == 0) {
        numeric.push_back(column);
      }
    }
    if (numeric.empty())
      Refuse("it has no column of numbers for the coordinates.");
    // Copse's own files number their coordinates where there are over three.
    const bool unnamed =
        schema_.names_are_doubtful ||
        std::ranges::all_of(schema_.columns, [](const TableColumn& column) {
          return column.name.empty() || column.by_name_only ||
                 column.name.starts_with("points_");
        });
    if (unnamed || numeric.size() == 1) return numeric;
    Refuse(
        fmt::format("it has no columns {}, so say which are the coordinates "
                    "with --columns.",
                    on_sphere ? "ra and dec, or lon and lat" : "x and y"));
  }

  [[noreturn]] void Refuse(const std::string& cause) const {
    std::string list;
    for (int column = 0;
         column < std::min<int>(kMostListed, static_cast<int>(names_.size()));
         ++column) {
      list += (column == 0 ? "" : ", ") + LabelOf(schema_, column) +
              (schema_.columns[column].numeric ? "" : " (text)");
    }
    throw InputError(fmt::format("{}: {} Its columns are: {}{}", file_, cause,
                                 list,
                                 names_.size() > kMostListed ? ", ..." : ""));
  }

 private:
  // An exact name wins over one in another letter case.
  std::optional<int> Find(const std::string& wanted) const {
    for (const bool exact : {true, false}) {
      std::optional<int> found;
      for (int column = 0; column < std::ssize(names_) && !wanted.empty();
           ++column) {
        if (exact ? names_[column] != wanted
                  : Lowered(names_[column]) != Lowered(wanted))
          continue;
        if (found) {
          Refuse(fmt::format(
              "columns {} and {} are both named {}, so choose by number.",
              *found, column, Quoted(wanted)));
        }
        found = column;
      }
      if (found) return found;
    }
    return std::nullopt;
  }

  const Schema& schema_;
  const std::string& file_;
  std::vector<std::string> names_;
};

}  // namespace

std::vector<int> ChooseColumns(const Schema& schema, const Source& source,
                               const std::string& file) {
  const ColumnChooser chooser(schema, file);
  std::vector<int> extras;
  extras.reserve(source.extra_columns.size());
  for (const std::string& name : source.extra_columns)
    extras.push_back(chooser.Require(name));
  std::vector<int> columns;
  for (const std::string& name : source.columns)
    chooser.RequireAxes(name, columns);
  if (columns.empty()) columns = chooser.Defaults(source.on_sphere, extras);
  columns.insert(columns.end(), extras.begin(), extras.end());
  return columns;
}

std::string LabelOf(const Schema& schema, int column) {
  const std::string& name = schema.columns[column].name;
  return name.empty() ? std::to_string(column) : Printable(name);
}

}  // namespace copse::internal
