#include "copse/io/internal/line_table.h"

#include <fmt/format.h>

#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kLongestLine = 1 << 20;

}  // namespace

void ForEachLine(
    const File& file, std::int64_t at,
    const std::function<bool(std::string_view, std::int64_t)>& visit) {
  while (at < file.size()) {
    const std::string window = file.Read(at, kLongestLine);
    const bool is_last = at + std::ssize(window) == file.size();
    std::string_view rest = window;
    if (!is_last) rest = rest.substr(0, rest.rfind('\n') + 1);
    if (rest.empty()) {
      file.Refuse(fmt::format("line {}: it is longer than the limit of 1 MiB",
                              file.LineAt(at)));
    }
    while (!rest.empty()) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      if (!Trimmed(line).empty() && !visit(line, at)) return;
      const std::size_t length = std::min(line.size() + 1, rest.size());
      rest.remove_prefix(length);
      at += static_cast<std::int64_t>(length);
    }
  }
}

void LineTable::RefuseLine(std::int64_t at, std::string_view cause) const {
  file_.Refuse(fmt::format("line {}: {}", file_.LineAt(at), cause));
}

void LineTable::ForEachRow(std::int64_t begin, std::int64_t end,
                           auto visit) const {
  LineWords words;
  // It starts a byte early, to see whether a line starts at `begin`.
  ForEachLine(file_, start_ + begin - 1,
              [&](std::string_view line, std::int64_t at) {
                if (at >= start_ + end) return false;
                if (at < start_ + begin) return true;
                WordsIn(line, words);
                if (IsRow(words, at)) visit(words, at);
                return true;
              });
}

void LineTable::Expect(std::int64_t begin, std::int64_t end,
                       std::span<const int> /*columns*/) const {
  file_.Expect(start_ + begin - 1, start_ + end + 2 * kLongestLine);
}

Buffer<double> LineTable::Read(std::int64_t begin, std::int64_t end,
                               std::span<const int> columns) const {
  Buffer<double> values;
  ForEachRow(begin, end, [&](const LineWords& words, std::int64_t at) {
    for (const int column : columns) {
      const std::optional<double> derived = Derived(words, column, at);
      const auto word = column < std::ssize(words) ? words[column] : "";
      const auto value = derived ? derived : ParseReal(word);
      values.push_back(value.value_or(NAN));
      if (std::isfinite(values.back())) continue;
      const bool is_invalid = value || MeansMissing(word);
      if (is_invalid && keeps_invalid_) continue;
      const std::string message =
          fmt::format("{}: line {}, {}: {}", file_.name(), file_.LineAt(at),
                      Describe(column),
                      derived ? "the scanner got no point"
                              : Quoted(word) + " is not a finite number");
      if (is_invalid) throw InvalidValue(message);
      throw InputError(message);
    }
  });
  return values;
}

CellPassage LineTable::ReadCells(std::int64_t begin, std::int64_t end,
                                 std::span<const int> columns) const {
  CellPassage passage{end, 0, std::vector<Cells>(columns.size())};
  ForEachRow(begin, end, [&](const LineWords& words, std::int64_t at) {
    ++passage.rows;
    for (std::size_t place = 0; place < columns.size(); ++place) {
      const int column = columns[place];
      Cells& cells = passage.columns[place];
      if (const auto derived = Derived(words, column, at)) {
        cells.type = schema_.columns[column].type;
        cells.numbers.push_back(*derived);
      } else {
        const auto word = column < std::ssize(words) ? words[column] : "";
        cells.AddUntyped(word, ParseReal(word));
      }
    }
  });
  // Whole numbers keep the width that the header gives them.
  for (std::size_t place = 0; place < columns.size(); ++place) {
    const CellType& declared = schema_.columns[columns[place]].type;
    CellType& found = passage.columns[place].type;
    if (declared.is_integer() && found.is_integer()) found = declared;
  }
  return passage;
}

}  // namespace copse::internal
