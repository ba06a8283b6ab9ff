#include "copse/io/internal/text_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "copse/io/internal/text_formats.h"
#include "copse/io/internal/text_names.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

bool IsAnyNumber(std::string_view cell) {
  return ParseCell(cell, Dialect::Decimal::kEither).has_value();
}

bool IsValue(std::string_view cell) {
  return IsAnyNumber(cell) || (!cell.empty() && MeansMissing(cell));
}

bool IsName(std::string_view cell) { return !cell.empty() && !IsValue(cell); }

bool AreDistinct(const std::vector<std::string_view>& cells) {
  return std::set(cells.begin(), cells.end()).size() == cells.size();
}

// Whether the cells are 0, 1, 2 and so on, as pandas names columns by default.
bool CountUp(std::span<const std::string_view> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return !cells.empty();
}

class HeaderSearch {
 public:
  explicit HeaderSearch(const TextSample& sample)
      : sample_(sample),
        rows_(sample.rows),
        width_(sample.numeric.size()),
        numeric_columns_(std::ranges::count(sample.numeric, true)) {
    while (clean_ < rows_.size() && !IsCleanData(rows_[clean_])) ++clean_;
  }

  TextHeader Run() {
    FindLineOfNames();
    if (line_) TakeNames();
    if (!line_ || in_comment()) {
      if (auto listed = ListedColumns(sample_, clean_);
          !listed.empty() && AxesNamed(names_) < 2) {
        header_.columns = std::move(listed);
        header_.names_are_doubtful = true;
      }
    }
    FindFirstRow();
    if (header_.columns.empty()) RemarkOnMissedNames();
    return std::move(header_);
  }

 private:
  bool in_comment() const { return line_ && rows_[*line_].is_comment; }

  template <class Test>
  std::int64_t CountInNumericColumns(const TextRow& row, Test test) const {
    std::int64_t count = 0;
    for (std::size_t i = 0; i < std::min(width_, row.cells.size()); ++i) {
      count += sample_.numeric[i] && test(row.cells[i]) ? 1 : 0;
    }
    return count;
  }

  bool IsCleanData(const TextRow& row) const {
    return !row.is_comment && sample_.Fits(row) &&
           CountInNumericColumns(row, IsAnyNumber) == numeric_columns_ &&
           !IsPandasHeader(row);
  }

  // With the empty cell above the index, these numbers are no point.
  bool IsPandasHeader(const TextRow& row) const {
    return &row == rows_.data() && !row.is_comment &&
           row.cells.size() == width_ && row.cells[0].empty() &&
           CountUp(std::span(row.cells).subspan(1));
  }

  // A lone number above wider rows is their count, as scanners write it.
  bool MayBeData(const TextRow& row) const {
    const std::int64_t values = CountInNumericColumns(row, IsValue);
    if (row.cells.size() == 1 && width_ > 1) {
      return values > 0 && row.cells[0].find_first_not_of("0123456789") !=
                               std::string_view::npos;
    }
    return values > 0 &&
           (sample_.Fits(row) || std::ranges::all_of(row.cells, IsValue));
  }

  // Whether the first column may label the rows, as pandas and R write it.
  bool MayHaveIndex() const {
    return !sample_.numeric[0] ||
           std::all_of(rows_.begin() + static_cast<std::ptrdiff_t>(clean_),
                       rows_.end(), [](const TextRow& row) {
                         return row.is_comment ||
                                row.cells[0].find_first_not_of("0123456789") ==
                                    std::string_view::npos;
                       });
  }

  bool MayBeNames(const TextRow& row) const {
    if (row.cells.empty() || row.is_ruler()) return false;
    std::int64_t names = CountInNumericColumns(row, IsName);
    // An index that starts at 0 or 1 needs no name.
    if (names > 0 && row.cells[0].empty() && clean_ < rows_.size() &&
        IsAmong(rows_[clean_].cells[0], "0 1")) {
      ++names;
    }
    if (names < std::min<std::int64_t>(2, numeric_columns_)) return false;
    // Beside known names, others may be numbers, such as years.
    if (AxesNamed(row) > 0)
      return sample_.Fits(row) || row.cells.size() + 1 == width_;
    return sample_.Fits(row) && CountInNumericColumns(row, IsValue) == 0;
  }

  std::optional<TextRow> NamesIn(const TextRow& row) const {
    if (IsPandasHeader(row)) return row;
    TextRow names = AsNames(row, sample_.dialect.separator);
    const bool may_be_names = MayBeNames(names);
    if (may_be_names && AxesNamed(names) == 2) return names;
    for (TextRow& other : OtherReadings(row)) {
      if (other.cells.size() == width_ && AxesNamed(other) == 2 &&
          MayBeNames(other))
        return std::move(other);
    }
    if (may_be_names) return names;
    return std::nullopt;
  }

  // Of the lines that could hold them, the last of those that are best. What
  // counts is, in this order: to be no comment, to name coordinates, to number
  // the columns, and to repeat no name.
  void FindLineOfNames() {
    int best_merit = 0;
    for (std::size_t at = 0; at < clean_; ++at) {
      std::optional<TextRow> names = NamesIn(rows_[at]);
      if (!names) continue;
      const std::string_view first = names->cells[0];
      const int merit =
          (rows_[at].is_comment ? 0 : 16) + 4 * AxesNamed(*names) +
          (first.ends_with("(0)") || first.ends_with("(1)") ? 2 : 0) +
          (AreDistinct(names->cells) ? 1 : 0);
      if (merit < best_merit) continue;
      // Units can pass for names.
      if (line_ && at == *line_ + 1 && merit == best_merit && AreUnits(at) &&
          sample_.dialect.separator != ' ' && AxesNamed(*names) == 0) {
        continue;
      }
      line_ = at;
      names_ = std::move(*names);
      best_merit = merit;
    }
  }

  // A line of words under the names may be a broken row. It holds units if a
  // ruler follows it, as in VizieR's tables, or if it plainly has some.
  bool AreUnits(std::size_t at) const {
    if (at >= clean_ || in_comment()) return false;
    const TextRow& row = rows_[at];
    if (row.is_comment || row.is_ruler() ||
        CountInNumericColumns(row, IsAnyNumber) > 0) {
      return false;
    }
    const auto is_unit = [](std::string_view cell) {
      return Unbracketed(cell) != cell || Lowered(cell).starts_with("degree") ||
             IsAmong(Lowered(cell), "deg rad");
    };
    return (at + 1 < rows_.size() && rows_[at + 1].is_ruler()) ||
           CountInNumericColumns(row, is_unit) > 0;
  }

  void TakeNames() {
    const std::size_t line = line_.value_or(0);
    std::vector<TableColumn>& columns = header_.columns;
    for (const std::string_view cell : names_.cells)
      columns.push_back(ColumnHeaded(cell));
    const bool rows_end_empty =
        clean_ < rows_.size() && rows_[clean_].cells.back().empty();
    if (columns.size() < width_ && !rows_end_empty) {
      if (MayHaveIndex()) {
        columns.emplace(columns.begin());  // R gives its index no cell.
      } else {
        header_.remarks.push_back(
            {rows_[line].text,
             fmt::format("was taken to name the first {} of {} columns",
                         columns.size(), width_)});
      }
    }
    columns.resize(width_);
    columns[0].by_name_only = width_ > 1 && columns[0].name.empty();
    header_.names_are_doubtful =
        in_comment() &&
        (sample_.dialect.separator == ' ' ||
         Trimmed(Trimmed(rows_[line].text).substr(1)).find(' ') !=
             std::string_view::npos);
    if (!AreUnits(line + 1)) return;
    units_line_ = line + 1;
    const std::vector<std::string_view>& units = rows_[line + 1].cells;
    for (std::size_t i = 0; i < width_ && units.size() == width_; ++i)
      columns[i].unit = Unbracketed(units[i]);
  }

  void FindFirstRow() {
    for (std::size_t& at = header_.first_row; at < clean_; ++at) {
      const TextRow& row = rows_[at];
      if (at == line_ || at == units_line_ || row.is_ruler()) continue;
      const bool is_below_names = line_ && at > *line_;
      const bool is_in_table = is_below_names && !in_comment();
      if (row.is_comment) {
        // Above a table, a comment of numbers may tell its size or its units.
        const bool may_be_row =
            is_in_table || (!sample_.numeric[0] && (is_below_names || !line_));
        if (may_be_row && sample_.IsRowLike(row)) break;
        continue;
      }
      if (line_ && !in_comment() ? is_in_table : MayBeData(row)) break;
      header_.titles.push_back(Trimmed(row.text));
    }
  }

  void RemarkOnMissedNames() {
    const std::size_t first = header_.first_row;
    for (const TextRow& row : std::span(rows_).first(first)) {
      if (!row.is_comment) continue;
      const std::string text = Replaced(row.text, ",", " ");
      std::string_view rest = text;
      TextRow words;
      TakeRow(rest, {' '}, words);
      const bool names_z = std::ranges::any_of(words.cells, [](auto word) {
        return NamesAxis(ColumnHeaded(word).name, 2);
      });
      if (AxesNamed(words) < 2 || numeric_columns_ <= (names_z ? 3 : 2))
        continue;
      return header_.remarks.push_back(
          {row.text,
           fmt::format("was not taken for the names of the {} columns",
                       width_)});
    }
    // A first value of 0 is common. Above fractions, it is less so.
    if (first + 1 < rows_.size() && CountUp(rows_[first].cells) &&
        (width_ > 1 ||
         rows_[first + 1].text.find('.') != std::string_view::npos)) {
      header_.remarks.push_back(
          {rows_[first].text,
           "was taken as a point, but may be a header from pandas: if so, "
           "delete it, or save with header=False"});
    }
  }

  const TextSample& sample_;
  const std::vector<TextRow>& rows_;
  std::size_t width_;
  std::int64_t numeric_columns_;
  std::size_t clean_ = 0;            // The first row that is surely data.
  std::optional<std::size_t> line_;  // The row that has the names.
  std::optional<std::size_t> units_line_;
  TextRow names_;
  TextHeader header_;
};

}  // namespace

TextHeader FindHeader(const TextSample& sample) {
  if (sample.numeric.empty()) return {sample.rows.size()};
  if (auto declared = DeclaredHeader(sample)) return std::move(*declared);
  return HeaderSearch(sample).Run();
}

}  // namespace copse::internal
