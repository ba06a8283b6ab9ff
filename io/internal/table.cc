#include "copse/io/internal/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "copse/base/error.h"
#include "copse/io/internal/words.h"

namespace copse::internal {

std::string NoteOnOddRows(OddRow kind, std::int64_t count) {
  const bool one = count == 1;
  if (kind == kWithheldRow) {
    return fmt::format(
        "{} {} marked as withheld, which LAS counts as deleted, but {} kept, "
        "since ids are rows",
        count, one ? "point is" : "points are", one ? "was" : "were");
  }
  return fmt::format(
      "{} {} {} {} skipped, so the ids of later points shift", count,
      one ? "row" : "rows",
      kind == kEmptyRow ? "of empty cells" : "behind a comment mark",
      one ? "was" : "were");
}

std::vector<Passage> Table::GuessPassages(std::int64_t begin, std::int64_t end,
                                          std::span<const int> columns) const {
  std::vector<Passage> passages;
  try {
    passages.push_back(ReadPassage(begin, end, columns));
  } catch (const InputError&) {
    // It is read again, and reported, if no earlier row is bad.
  }
  return passages;
}

std::string Table::Describe(int column) const {
  const std::string& name = schema_.columns[column].name;
  return name.empty() ? fmt::format("column {}", column)
                      : "column " + Quoted(name);
}

void Table::RequireNumeric(const std::string& file, int column) const {
  if (schema_.columns[column].numeric) return;
  throw InputError(
      fmt::format("{}: {} holds no numbers", file, Describe(column)));
}

void Table::RequireFinite(const std::string& file, std::int64_t first_row,
                          std::span<const int> columns,
                          const Buffer<double>& values) const {
  if (keeps_invalid_) return;
  const auto bad = std::ranges::find_if(
      values, [](double value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  const auto [row, place] = std::div(bad - values.begin(), std::ssize(columns));
  throw InvalidValue(fmt::format("{}: row {}, {}: {} is not a finite number",
                                 file, first_row + row,
                                 Describe(columns[place]), *bad));
}

}  // namespace copse::internal
