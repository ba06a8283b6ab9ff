#include "copse/io/internal/column_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "copse/base/error.h"
#include "copse/io/internal/coordinate_names.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr int kMostListed = 40;

class ColumnChooser {
 public:
  ColumnChooser(const Schema& schema, const Purpose& purpose,
                const std::string& file)
      : schema_(schema), purpose_(purpose), file_(file) {
    for (const TableColumn& column : schema.columns)
      names_.push_back(column.name);
  }

  int Require(const std::string& wanted, std::string_view advice = "") const {
    std::optional<std::int64_t> column = Find(wanted);
    if (std::ranges::count(schema_.odd_columns, wanted) > 0)
      Refuse(Quoted(wanted) + " has another number of rows than the rest.");
    if (!column) column = ParseInteger(wanted);
    if (!column || *column < 0 || *column >= std::ssize(names_)) {
      Refuse(fmt::format("it has no column {}{}.{}", Quoted(wanted), advice,
                         Suggestion(wanted, names_)));
    }
    return static_cast<int>(*column);
  }

  // A name such as pos also stands for pos[0], pos[1] and so on.
  void RequireAxes(const std::string& wanted, std::vector<int>& columns) const {
    if (Find(wanted) || !Find(wanted + "[0]")) {
      // The name may have been given for another file.
      const bool has_own_option =
          purpose_.for_coordinates && purpose_.option != Purpose().option;
      return columns.push_back(Require(wanted, has_own_option ? Advice() : ""));
    }
    for (int axis = 0;
         const auto column = Find(fmt::format("{}[{}]", wanted, axis)); ++axis)
      columns.push_back(*column);
  }

  std::vector<int> Defaults(bool on_sphere,
                            const std::vector<int>& extras) const {
    if (auto named = FindCoordinates(on_sphere)) {
      if (!purpose_.radial.empty()) named->push_back(RequireRadial());
      return *named;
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
    // Copse's own files number their coordinates where there are over three,
    // and pandas numbers columns that have no names.
    const bool unnamed =
        schema_.names_are_doubtful ||
        std::ranges::all_of(schema_.columns, [](const TableColumn& column) {
          return column.name.empty() || column.by_name_only ||
                 column.name.starts_with("points_") ||
                 ParseInteger(column.name).has_value();
        });
    if (unnamed || numeric.size() == 1) return numeric;
    if (!purpose_.for_coordinates)
      Refuse("it has several columns of numbers" + Advice() + '.');
    Refuse(fmt::format("it has no columns {}{}.{}",
                       on_sphere ? "ra and dec, or lon and lat" : "x and y",
                       Advice(),
                       !on_sphere && FindCoordinates(true)
                           ? " Angles on a sphere need --sphere. With a "
                             "redshift or a distance, they need --sky."
                           : ""));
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
  std::string Advice() const {
    if (purpose_.option.empty()) return ", so keep only those that are meant";
    return fmt::format(
        ", so say which {} with {}",
        purpose_.for_coordinates ? "are the coordinates" : "is meant",
        purpose_.option);
  }

  int RequireRadial() const {
    for (const std::string& name : RadialNames(purpose_.radial)) {
      // Beside these, it is likely a Cartesian axis or a magnitude.
      if ((name == "z" && Find("x")) || (name.size() == 1 && Find("g")))
        continue;
      if (const auto column = Find(name)) return *column;
    }
    Refuse(fmt::format("it is not clear which column has the {}{}.",
                       purpose_.radial, Advice()));
  }

  // A catalogue may give its angles twice, once as text in hours and minutes.
  std::optional<std::vector<int>> FindCoordinates(bool on_sphere) const {
    std::optional<std::vector<int>> as_text;
    for (const auto& names : CoordinateNames(on_sphere)) {
      std::vector<int> found;
      for (const std::string& name : names) {
        const auto column = Find(name);
        if (column && !schema_.columns[*column].by_name_only)
          found.push_back(*column);
      }
      if (found.size() < names.size()) continue;
      if (!on_sphere || schema_.columns[found[0]].numeric) return found;
      if (!as_text) as_text = found;
    }
    return as_text;
  }

  // A whole heading wins over a name that is part of one, and an exact match
  // over one in another letter case.
  std::optional<int> Find(const std::string& wanted) const {
    for (const bool whole : {true, false}) {
      for (const bool exact : {true, false}) {
        if (const auto found = Find(wanted, whole, exact)) return found;
      }
    }
    return std::nullopt;
  }

  std::optional<int> Find(const std::string& wanted, bool whole,
                          bool exact) const {
    std::optional<int> found;
    for (int column = 0; column < std::ssize(names_) && !wanted.empty();
         ++column) {
      const std::string& heading = schema_.columns[column].heading;
      const std::string& name =
          whole && !heading.empty() ? heading : names_[column];
      if (exact ? name != wanted : Lowered(name) != Lowered(wanted)) continue;
      if (found) {
        Refuse(fmt::format(
            "columns {} and {} are both named {}, so choose by number.", *found,
            column, Quoted(wanted)));
      }
      found = column;
    }
    return found;
  }

  const Schema& schema_;
  const Purpose& purpose_;
  const std::string& file_;
  std::vector<std::string> names_;
};

}  // namespace

std::vector<int> ChooseColumns(const Schema& schema, const Source& source,
                               const Purpose& purpose,
                               const std::string& file) {
  const ColumnChooser chooser(schema, purpose, file);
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

std::vector<int> FindColumns(const Schema& schema,
                             const std::vector<std::string>& names,
                             const std::string& file) {
  const Purpose purpose;
  const ColumnChooser chooser(schema, purpose, file);
  std::vector<int> columns;
  for (const std::string& name : names) chooser.RequireAxes(name, columns);
  std::set<int> seen;
  std::erase_if(columns,
                [&](int column) { return !seen.insert(column).second; });
  return columns;
}

std::string LabelOf(const Schema& schema, int column) {
  const TableColumn& found = schema.columns[column];
  const std::string& name = found.heading.empty() ? found.name : found.heading;
  return name.empty() ? std::to_string(column) : Printable(name);
}

}  // namespace copse::internal
