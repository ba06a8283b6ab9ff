#include "copse/io/internal/text_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "copse/io/internal/text_names.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

// Several values of one name become NAME[0], NAME[1] and so on.
void AddVector(const TableColumn& column, std::int64_t count,
               std::vector<TableColumn>& columns) {
  for (std::int64_t i = 0; i < count; ++i) {
    columns.push_back(column);
    if (count > 1) columns.back().name += fmt::format("[{}]", i);
  }
}

// Its lines give the names, the types, the units and the nulls.
TextHeader IpacHeader(const TextSample& sample) {
  TextHeader header;
  header.columns.resize(sample.numeric.size());
  header.nulls.resize(sample.numeric.size());
  for (int line = 0; header.first_row < sample.rows.size();
       ++header.first_row) {
    const TextRow& row = sample.rows[header.first_row];
    if (row.is_comment) continue;
    if (!row.text.starts_with('|')) break;
    // A blank line of types or units is not among the sample's rows.
    if (line > 0) {
      const char* from = sample.rows[header.first_row - 1].text.data();
      line += static_cast<int>(
          std::count(from, row.text.data(), sample.dialect.line_end) - 1);
    }
    for (std::size_t i = 0; i < std::min(row.cells.size(), header.nulls.size());
         ++i) {
      const std::string cell(row.cells[i]);
      // Dashes may pad a name.
      const std::size_t first =
          std::min(cell.find_first_not_of('-'), cell.size());
      if (line == 0)
        header.columns[i].name =
            cell.substr(first, cell.find_last_not_of('-') + 1 - first);
      if (line == 1 && cell.starts_with('c'))
        header.columns[i].type = kTextCells;
      if (line == 2) header.columns[i].unit = cell;
      if (line == 3) header.nulls[i] = cell;
    }
    ++line;
  }
  return header;
}

std::optional<TextHeader> PcdHeader(const TextSample& sample) {
  const auto line = [&](std::string_view keyword) {
    return std::ranges::find_if(sample.rows, [&](const TextRow& row) {
      return !row.is_comment && row.text.starts_with(keyword);
    });
  };
  const auto fields = line("FIELDS ");
  const auto counts = line("COUNT ");
  const auto data = line("DATA ascii");
  if (data == sample.rows.end() || fields > data) return std::nullopt;
  const auto names = SplitAt(' ', Trimmed(fields->text));
  auto sizes = SplitAt(' ', counts < data ? Trimmed(counts->text) : "");
  sizes.resize(names.size(), "1");
  const std::int64_t width = std::ssize(sample.numeric);
  TextHeader header{static_cast<std::size_t>(data + 1 - sample.rows.begin())};
  for (std::size_t i = 1; i < names.size(); ++i) {
    const std::int64_t count = ParseInteger(sizes[i]).value_or(0);
    if (count > width - std::ssize(header.columns)) return std::nullopt;
    AddVector({names[i]}, count, header.columns);
  }
  if (std::ssize(header.columns) != width) return std::nullopt;
  return header;
}

// From "# 3 NAME what it is [unit]" or "# Column 3: NAME".
std::optional<std::pair<std::int64_t, TableColumn>> ListEntry(
    const TextRow& comment) {
  std::string_view text = comment.text;
  TextRow row;
  TakeRow(text, {' '}, row);
  std::span<const std::string_view> words = row.cells;
  if (!words.empty() && Lowered(words[0]) == "column") words = words.subspan(1);
  if (words.size() < 2 || ParseReal(words[1])) return std::nullopt;
  const auto number = ParseInteger(words[0].substr(0, words[0].find(':')));
  if (!number) return std::nullopt;
  const std::string_view unit = Unbracketed(words.back());
  return {{*number,
           {.name = std::string(words[1]),
            .unit = std::string(unit == words.back() ? "" : unit)}}};
}

// From the YAML of one column, whose lines are joined by commas.
std::string EcsvValue(std::string_view entry, std::string_view key) {
  entry = entry.substr(0, entry.find("meta:"));
  const std::size_t at = entry.find(fmt::format(", {}: ", key));
  if (at == std::string_view::npos) return "";
  entry.remove_prefix(at + key.size() + 4);
  if (entry.starts_with('\''))
    return std::string(entry.substr(1, entry.find('\'', 1) - 1));
  return std::string(entry.substr(0, entry.find_first_of(",}")));
}

}  // namespace

void AddEcsvFacts(const TextSample& sample, std::vector<TableColumn>& columns) {
  if (sample.rows.empty() || !sample.rows[0].text.starts_with("# %ECSV"))
    return;
  std::vector<std::string> entries;
  bool is_in_list = false;
  for (const TextRow& row : sample.rows) {
    if (!row.text.starts_with("# ")) break;
    const std::string_view line = row.text.substr(2);
    if (line.find_first_of("- ") != 0)
      is_in_list = line.starts_with("datatype:");
    if (is_in_list && line.starts_with("- ")) entries.emplace_back();
    if (is_in_list && !entries.empty())
      entries.back() += fmt::format(", {}", Trimmed(line.substr(1)));
  }
  for (std::size_t i = 0;
       i < entries.size() && entries.size() == columns.size(); ++i) {
    columns[i].unit = EcsvValue(entries[i], "unit");
    if (EcsvValue(entries[i], "datatype") == "string")
      columns[i].type = kTextCells;
  }
}

std::optional<TextHeader> DeclaredHeader(const TextSample& sample) {
  return sample.dialect.bars.empty() ? PcdHeader(sample) : IpacHeader(sample);
}

std::vector<TableColumn> ListedColumns(const TextSample& sample,
                                       std::size_t end) {
  const std::int64_t width = std::ssize(sample.numeric);
  std::vector<std::pair<std::int64_t, TableColumn>> list;
  bool in_capitals = true;
  for (const TextRow& row : std::span(sample.rows).first(end)) {
    const auto entry = row.is_comment ? ListEntry(row) : std::nullopt;
    if (!entry || entry->first > width ||
        (list.empty() ? entry->first != 1
                      : entry->first <= list.back().first)) {
      continue;
    }
    list.push_back(*entry);
    in_capitals = in_capitals &&
                  std::ranges::none_of(entry->second.name, [](unsigned char c) {
                    return std::islower(c) != 0;
                  });
  }
  // SExtractor skips the numbers of a vector's later values. Any other list
  // with gaps may be of something else.
  std::vector<TableColumn> columns;
  if (list.size() < 2 || (!in_capitals && std::ssize(list) < width))
    return columns;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const std::int64_t next =
        i + 1 < list.size() ? list[i + 1].first : width + 1;
    AddVector(list[i].second, next - list[i].first, columns);
  }
  return columns;
}

}  // namespace copse::internal
