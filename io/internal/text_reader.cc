#include "copse/io/internal/text_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "copse/io/internal/text_formats.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::int64_t kHeadBytes = 2 * kMaxRowBytes;

// A fault whose line is not known yet, as finding it reads all that is above.
struct BadRow {
  std::int64_t offset;
  std::string rest;  // Of the message, after the line's number.
  bool is_invalid_value = false;
};

// Such as "00 42 44.3" or "+41:16:09".
bool IsSexagesimal(std::string_view cell) {
  const auto parts = SplitAt(cell.find(':') < cell.size() ? ':' : ' ', cell);
  return parts.size() > 1 &&
         std::ranges::all_of(
             parts,
             [](const auto& part) { return ParseReal(part).has_value(); }) &&
         parts[1].substr(0, parts[1].find('.')).size() == 2;
}

std::string WhyNoValue(std::string_view cell) {
  if (cell.empty()) return "the cell is empty";
  const auto value = ParseCell(cell, Dialect::Decimal::kEither);
  if (value && !std::isfinite(*value))
    return Quoted(cell) + " is not a finite number";
  if (IsSexagesimal(cell))
    return Quoted(cell) + " is not a number: give angles in decimal degrees";
  std::string digits(cell);
  for (const char* mark : {",", ".", "'", " ", "\u00a0", "\u202f"})
    digits = Replaced(digits, mark, "");
  if (!value && !ParseReal(digits)) return Quoted(cell) + " is not a number";
  return Quoted(cell) +
         " may have a decimal mark or group thousands: write all numbers with "
         "decimal points and no groups";
}

class TextTable final : public Table {
 public:
  explicit TextTable(File file)
      : file_(std::move(file)), head_(file_.Read(0, kHeadBytes)) {
    try {
      FindSchema();
    } catch (const BadRow& bad) {
      NameTheLine(bad);
    }
  }

  void Expect(std::int64_t begin, std::int64_t end,
              std::span<const int> /*columns*/) const override {
    file_.Expect(start_ + begin - 1, start_ + end + kMaxRowBytes + 1);
  }

  // In other columns, 3,4 may be a list and 1,234 may group thousands.
  void TellCoordinates(std::span<const int> columns) override {
    const bool has_commas =
        sample_.dialect.separator == ';' ||
        std::ranges::any_of(columns, [&](std::size_t column) {
          return column < sample_.has_commas.size() &&
                 sample_.has_commas[column];
        });
    decimal_of_cells_ =
        has_commas ? sample_.dialect.decimal : Dialect::Decimal::kPoint;
  }

  CellPassage ReadCells(std::int64_t begin, std::int64_t end,
                        std::span<const int> columns) const override {
    CellPassage passage{0, 0, std::vector<Cells>(columns.size())};
    OddRowCounts ignored{};
    std::string scratch;
    const auto take = [&](const TextRow& row, std::int64_t at) {
      if (!IsData(row, at, ignored)) return;
      ++passage.rows;
      for (std::size_t place = 0; place < columns.size(); ++place) {
        const std::string_view text = WholeCell(row, columns[place], scratch);
        Cells& cells = passage.columns[place];
        if (schema_.columns[columns[place]].type == kTextCells) {
          cells.type = kTextCells;
          cells.Add(NAN, text);
          continue;
        }
        const auto real = ParseCell(Trimmed(text), decimal_of_cells_);
        if (!real && decimal_of_cells_ == Dialect::Decimal::kComma &&
            ParseReal(text))
          cells.quirks |= kDoubtfulPoint;
        cells.AddUntyped(text, real);
      }
    };
    try {
      passage.next = ForEachRow(Load(start_ + begin, start_ + end),
                                start_ + begin, start_ + end, take) -
                     start_;
    } catch (const BadRow& bad) {
      NameTheLine(bad);
    }
    return passage;
  }

  Buffer<double> Read(std::int64_t begin, std::int64_t end,
                      std::span<const int> columns) const override {
    return ReadPassage(begin, end, columns).values;
  }

  Passage ReadPassage(std::int64_t begin, std::int64_t end,
                      std::span<const int> columns) const override {
    try {
      return Parse(Load(start_ + begin, start_ + end), start_ + begin,
                   start_ + end, columns);
    } catch (const BadRow& bad) {
      NameTheLine(bad);
    }
  }

  // A line starts either a row or within a quoted cell. In the second case,
  // where the row ends depends on where it began only through the limit on its
  // length, so both guesses are seldom wrong.
  std::vector<Passage> GuessPassages(
      std::int64_t begin, std::int64_t end,
      std::span<const int> columns) const override {
    const Excerpt excerpt = Load(start_ + begin, start_ + end);
    std::vector<Passage> passages;
    // Returns where the next row starts, if there is no fault before it.
    const auto guess = [&](std::int64_t from,
                           std::int64_t to) -> std::optional<std::int64_t> {
      to = std::min(to, start_ + end);
      if (from >= to) return std::nullopt;
      try {
        passages.push_back(Parse(excerpt, from, to, columns));
        return start_ + passages.back().next;
      } catch (const BadRow&) {
        return std::nullopt;
      }
    };
    const std::int64_t line = FirstLineFrom(excerpt, start_ + begin);
    const std::int64_t after_quotes =
        line + RestOfQuotedRow(excerpt.From(line), sample_.dialect).value_or(0);
    // The two ways mostly meet at once, and then share the rest.
    const auto other_way = guess(line, after_quotes);
    guess(after_quotes, start_ + end);
    if (other_way > after_quotes) guess(*other_way, start_ + end);
    return passages;
  }

 private:
  // Some bytes of the file.
  struct Excerpt {
    std::string_view From(std::int64_t at) const {
      return std::string_view(bytes).substr(at - offset);
    }

    std::int64_t offset;
    std::string bytes;
  };

  void FindSchema() {
    sample_ = SampleText(WholeLinesOfHead());
    const TextHeader header = FindHeader(sample_);
    FindStart(header);
    schema_.units = file_.size() - start_;
    schema_.names_are_doubtful = header.names_are_doubtful;
    schema_.columns = header.columns;
    schema_.columns.resize(sample_.numeric.size());
    for (std::size_t i = 0; i < sample_.numeric.size(); ++i)
      schema_.columns[i].numeric = sample_.numeric[i];
    nulls_ = header.nulls;
    AddEcsvFacts(sample_, schema_.columns);
    RefuseAmbiguities(header);
    LookAtLastRows();
    if (!header.titles.empty()) {
      const std::size_t more = header.titles.size() - 1;
      Note(header.titles[0],
           "was taken as a title" +
               (more == 0 ? "" : fmt::format(", with {} more", more)));
    }
    for (const auto& [line, says] : header.remarks) Note(line, says);
    sample_.rows = {};
  }

  // Takes offsets in the file.
  Passage Parse(const Excerpt& excerpt, std::int64_t begin, std::int64_t end,
                std::span<const int> columns) const {
    Passage passage{begin - start_};
    Buffer<double>& values = passage.values;
    const auto add_row = [&](std::size_t row_bytes) {
      if (values.empty())
        values.reserve(columns.size() * (2 * (end - begin) / row_bytes + 1));
      values.resize(values.size() + columns.size());
      return values.data() + values.size() - columns.size();
    };
    std::vector<double> numbers(sample_.numeric.size());
    const auto take_quickly = [&](std::string_view& text) {
      const std::size_t before = text.size();
      if (sample_.dialect.decimal != Dialect::Decimal::kPoint ||
          !sample_.dialect.bars.empty() ||
          !TakeNumbers(text, sample_.dialect, numbers)) {
        return false;
      }
      double* value = add_row(before - text.size());
      for (const int column : columns) *value++ = numbers[column];
      return true;
    };
    const auto take = [&](const TextRow& row, std::int64_t at) {
      if (!IsData(row, at, passage.odd_rows)) return;
      double* value = add_row(row.text.size() + 1);
      for (const std::size_t column : columns) {
        const std::string_view cell =
            column < row.cells.size() ? row.cells[column] : "";
        const auto parsed = ParseCell(cell, sample_.dialect.decimal);
        *value = IsNull(column, cell) ? NAN : parsed.value_or(NAN);
        if (std::isfinite(*value++)) continue;
        const bool is_invalid =
            parsed || MeansMissing(cell) || IsNull(column, cell);
        if (!is_invalid || !keeps_invalid_)
          RefuseCell(at, static_cast<int>(column), cell, is_invalid);
      }
    };
    passage.next = ForEachRow(excerpt, begin, end, take, take_quickly) - start_;
    return passage;
  }

  // Refuses a line that is neither a row of the table nor to be skipped.
  bool IsData(const TextRow& row, std::int64_t at, OddRowCounts& counts) const {
    if (row.is_comment || row.is_blank()) {
      // That is how pandas writes a row of NaN.
      if (keeps_invalid_ && !row.is_comment && sample_.dialect.bars.empty() &&
          (row.cells.size() > 1
               ? sample_.Fits(row)
               : sample_.numeric.size() == 1 &&
                     (at < last_row_ || !row.quoted.empty()))) {
        return true;
      }
      Skip(row, at, counts);
      return false;
    }
    if (sample_.Fits(row)) return true;
    if (row.is_ruler()) return false;
    Refuse(at, fmt::format(": it has {} cells, where the table has {}: {}",
                           row.cells.size(), schema_.columns.size(),
                           Quoted(Trimmed(row.text))));
  }

  // The cell as it was meant: with the blanks and quotes that were inside its
  // own, and with any words that run on from the last column.
  std::string_view WholeCell(const TextRow& row, std::size_t column,
                             std::string& scratch) const {
    if (column >= row.cells.size() || IsNull(column, row.cells[column]))
      return "";
    const auto quoted = std::ranges::lower_bound(
        row.quoted, column, {}, [](const auto& cell) { return cell.first; });
    const bool is_quoted =
        quoted != row.quoted.end() && quoted->first == column;
    const std::string_view cell =
        is_quoted ? quoted->second : row.cells[column];
    if (column + 1 == sample_.numeric.size() && column + 1 < row.cells.size() &&
        sample_.dialect.separator == ' ') {
      return Trimmed({cell.begin() - (is_quoted ? 1 : 0), row.text.end()});
    }
    return is_quoted ? scratch = Replaced(cell, "\"\"", "\"") : cell;
  }

  std::string_view WholeLinesOfHead() const {
    std::string_view text = head_;
    if (const std::size_t zero = text.find('\0'); zero < text.size()) {
      file_.Refuse(fmt::format(
          "it is not text, as byte {} is zero, and the binary formats that "
          "Copse reads are .npy, .npz, HDF5, FITS, Parquet, PLY, PCD and LAS",
          zero));
    }
    if (std::ssize(text) < file_.size()) {
      text = text.substr(0, text.find_last_of("\r\n") + 1);
      if (text.empty()) RefuseLongRow(0);
    }
    if (text.starts_with(kByteOrderMark))
      text.remove_prefix(kByteOrderMark.size());
    return text;
  }

  // Under a header, even empty rows belong to the table.
  void FindStart(const TextHeader& header) {
    const std::vector<TextRow>& rows = sample_.rows;
    start_ = std::ssize(head_);
    if (header.first_row == rows.size()) {
      if (!header.columns.empty() && start_ == file_.size()) return;
      file_.Refuse(rows.empty() ? "it holds no table"
                                : "no row of numbers was found in it");
    }
    start_ = rows[header.first_row].text.data() - head_.data();
    if (header.columns.empty() || header.first_row == 0) return;
    const std::string_view above = rows[header.first_row - 1].text;
    start_ = above.data() + above.size() + 1 - head_.data();
  }

  void Note(std::string_view line, std::string_view says) {
    schema_.notes.push_back(fmt::format("{}: line {}, {}, {}", file_.name(),
                                        LineAt(line.data() - head_.data()),
                                        Quoted(Trimmed(line)), says));
  }

  bool IsNull(std::size_t column, std::string_view cell) const {
    return !nulls_.empty() && cell == nulls_[column];
  }

  void RefuseAmbiguities(const TextHeader& header) const {
    if (header.titles.empty() || !header.columns.empty() ||
        sample_.dialect.separator != ',' || sample_.numeric.size() != 2 ||
        head_.find('.', start_) != std::string::npos ||
        Lowered(header.titles.back()) != "x") {
      return;
    }
    Refuse(start_,
           ": this may be two columns, or one with decimal commas: write "
           "decimal points, or name both columns");
  }

  // Finds the last, and refuses a spreadsheet's row of sums, which would pass
  // for a point.
  void LookAtLastRows() {
    constexpr std::int64_t kTailBytes = 1 << 16;
    constexpr std::array<std::string_view, 6> kLabels = {
        "total", "totals", "grand total", "sum", "mean", "average"};
    const auto is_label = [&](std::string_view cell) {
      if (cell.ends_with(':')) cell.remove_suffix(1);
      return std::ranges::count(kLabels, Lowered(cell)) > 0;
    };
    std::optional<std::int64_t> first_of_totals;
    last_row_ = std::max(start_, file_.size() - kTailBytes);
    const Excerpt tail = Load(last_row_, file_.size());
    ForEachRow(tail, FirstLineFrom(tail, last_row_), file_.size(),
               [&](const TextRow& row, std::int64_t at) {
                 if (row.is_comment || row.is_blank()) return;
                 last_row_ = at;
                 if (!is_label(row.cells[0])) {
                   first_of_totals.reset();
                 } else if (!first_of_totals) {
                   first_of_totals = at;
                 }
               });
    if (!first_of_totals) return;
    Refuse(*first_of_totals,
           ": this may be a row of totals: delete it, or give the point "
           "another name");
  }

  // Counts a skipped line that the user may count as a row.
  void Skip(const TextRow& row, std::int64_t at, OddRowCounts& counts) const {
    if (!row.is_comment) {
      const bool has_cells =
          row.cells.size() > 1 || sample_.numeric.size() == 1;
      if (has_cells && at < last_row_ && sample_.dialect.bars.empty())
        ++counts[kEmptyRow];
      return;
    }
    if (!sample_.IsRowLike(row)) return;
    // Where the first column is text, a row may begin with any character.
    if (sample_.dialect.separator != ' ' &&
        !(sample_.numeric[0] && sample_.has_numbers)) {
      Refuse(at,
             ": this may be a comment or a row: delete it, or put its first "
             "cell in quotes");
    }
    ++counts[kCommentedRow];
  }

  struct NoShortCut {
    bool operator()(std::string_view& /*text*/) const { return false; }
  };

  // Enough for the rows that start in these bytes, with the byte before them.
  Excerpt Load(std::int64_t begin, std::int64_t end) const {
    const std::int64_t from = std::max(start_, begin - 1);
    return {from, file_.Read(from, end - from + kMaxRowBytes + 1)};
  }

  // Where the first line starts that does not start before `at`.
  std::int64_t FirstLineFrom(const Excerpt& excerpt, std::int64_t at) const {
    if (at == start_) return at;
    const std::string_view text = excerpt.From(at - 1);
    return at + std::min(text.find(sample_.dialect.line_end), text.size() - 1);
  }

  // Calls visit(row, offset) for the row at `begin` and each that follows and
  // starts before `end`, unless short_cut(text) has taken it from the front of
  // the text. Returns where the next row starts.
  template <class Visit, class ShortCut = NoShortCut>
  std::int64_t ForEachRow(const Excerpt& excerpt, std::int64_t begin,
                          std::int64_t end, Visit visit,
                          ShortCut short_cut = {}) const {
    std::string_view text = excerpt.From(begin);
    const char* const first = text.data();
    for (TextRow row;;) {
      const std::int64_t at = begin + (text.data() - first);
      if (at >= end || text.empty()) return at;
      if (short_cut(text)) continue;
      TakeRow(text, sample_.dialect, row);
      if (std::ssize(row.text) > kMaxRowBytes) RefuseLongRow(at);
      visit(row, at);
    }
  }

  std::int64_t LineAt(std::int64_t offset) const {
    return file_.LineAt(offset, sample_.dialect.line_end);
  }

  [[noreturn]] void NameTheLine(const BadRow& bad) const {
    const std::string cause =
        fmt::format("line {}{}", LineAt(bad.offset), bad.rest);
    if (bad.is_invalid_value) throw InvalidValue(file_.name() + ": " + cause);
    file_.Refuse(cause);
  }

  [[noreturn]] static void Refuse(std::int64_t offset, std::string rest) {
    throw BadRow{offset, std::move(rest)};
  }

  [[noreturn]] static void RefuseLongRow(std::int64_t offset) {
    Refuse(offset, ": it is longer than the limit of 1 MiB");
  }

  [[noreturn]] void RefuseCell(std::int64_t offset, int column,
                               std::string_view cell, bool is_invalid) const {
    std::string cause = IsNull(column, cell)
                            ? Quoted(cell) + " stands for a missing value"
                            : WhyNoValue(cell);
    if (offset == start_ && !schema_.columns[column].name.empty() &&
        cell.find_first_of("0123456789") == std::string_view::npos) {
      cause += ". If this line gives units, put # before it";
    }
    throw BadRow{offset, fmt::format(", {}: {}", Describe(column), cause),
                 is_invalid};
  }

  File file_;
  std::string head_;
  TextSample sample_;
  std::int64_t start_ = 0;     // Of the first row of data.
  std::int64_t last_row_ = 0;  // No empty row after it shifts an id.
  std::vector<std::string> nulls_;
  Dialect::Decimal decimal_of_cells_ = Dialect::Decimal::kPoint;
};

}  // namespace

std::unique_ptr<Table> OpenText(File file) {
  return std::make_unique<TextTable>(std::move(file));
}

}  // namespace copse::internal
