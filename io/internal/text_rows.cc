#include "copse/io/internal/text_rows.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

// How many characters mark the line as a comment.
std::size_t CommentMark(std::string_view line) {
  if (line.starts_with("//")) return 2;
  if (line.starts_with('%')) return 1;
  if (!line.starts_with('#')) return 0;
  // A spreadsheet's error in the first cell is a bad value, not a comment.
  constexpr std::array<std::string_view, 7> kErrors = {
      "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
  const auto starts = [&](std::string_view error) {
    return line.starts_with(error);
  };
  return std::ranges::any_of(kErrors, starts) ? 0 : 1;
}

class RowCutter {
 public:
  RowCutter(std::string_view text, const Dialect& dialect, TextRow& row)
      : text_(text), dialect_(dialect), row_(row), end_(LineEndFrom(0)) {}

  // Returns the length of the row.
  std::size_t Cut() {
    SkipBlanks();
    const std::size_t mark = CommentMark(text_.substr(at_, end_ - at_));
    row_.is_comment = mark > 0;
    at_ += mark;
    return CutCells();
  }

  // The same, from within a quoted cell.
  std::optional<std::size_t> CutFromWithinQuotes() {
    if (!TakeUpToQuote(0)) return std::nullopt;
    if (at_ == end_) return end_;
    ++at_;
    return CutCells();
  }

 private:
  std::size_t CutCells() {
    for (SkipBlanks(); !by_spaces() || (at_ < end_ && !AtRemark());
         SkipBlanks()) {
      if (!TakeQuoted()) TakePlain();
      if (at_ == end_) break;
      ++at_;
    }
    return end_;
  }

  bool by_spaces() const { return dialect_.separator == ' '; }
  bool AtRemark() const { return text_[at_] == '#' && !row_.cells.empty(); }

  std::size_t LineEndFrom(std::size_t at) const {
    return std::min(text_.find(dialect_.line_end, at), text_.size());
  }

  bool IsPadding(char c) const {
    return IsBlank(c) && c != dialect_.line_end &&
           (by_spaces() || c != dialect_.separator);
  }

  void SkipBlanks() {
    while (at_ < end_ && IsPadding(text_[at_])) ++at_;
  }

  void TakePlain() {
    const std::size_t start = at_;
    if (by_spaces()) {
      // Cheaper than naming each blank, and control characters are no digits.
      while (at_<end_&& static_cast<unsigned char>(text_[at_])> ' ') ++at_;
    } else {
      at_ = std::min(text_.substr(0, end_).find(dialect_.separator, at_), end_);
    }
    std::size_t stop = at_;
    while (stop > start && IsBlank(text_[stop - 1])) --stop;
    row_.cells.push_back(text_.substr(start, stop - start));
  }

  bool TakeQuoted() {
    return at_ != end_ && text_[at_] == '"' && TakeUpToQuote(at_ + 1);
  }

  // A quote that is not closed just before the cell's end is only a character.
  bool TakeUpToQuote(std::size_t start) {
    const std::string_view reach =
        text_.substr(0, row_.is_comment ? end_ : kMaxRowBytes);
    std::size_t close = reach.find('"', start);
    while (close != kNone && reach.substr(close).starts_with("\"\"")) {
      close = reach.find('"', close + 2);
    }
    if (close == kNone) return false;
    std::size_t after = close + 1;
    while (after < text_.size() && !by_spaces() && IsPadding(text_[after]))
      ++after;
    if (after < text_.size() && text_[after] != dialect_.line_end &&
        text_[after] != dialect_.separator && !IsPadding(text_[after])) {
      return false;
    }
    row_.quoted.emplace_back(row_.cells.size(),
                             text_.substr(start, close - start));
    row_.cells.push_back(Trimmed(row_.quoted.back().second));
    at_ = after;
    if (close > end_) end_ = LineEndFrom(after);
    return true;
  }

  std::string_view text_;
  const Dialect& dialect_;
  TextRow& row_;
  std::size_t end_;
  std::size_t at_ = 0;
};

// Returns the length of the row. One that runs under a bar is a single cell.
std::size_t CutAtBars(std::string_view text, const Dialect& dialect,
                      TextRow& row) {
  const std::string_view line = text.substr(0, text.find(dialect.line_end));
  const std::vector<std::size_t>& bars = dialect.bars;
  row.is_comment = line.starts_with('\\');
  if (row.is_comment || std::ranges::any_of(bars, [&](std::size_t at) {
        return at < line.size() && line[at] != '|' && !IsBlank(line[at]);
      })) {
    row.cells.push_back(line);
    return line.size();
  }
  for (std::size_t i = 0; i + 1 < bars.size(); ++i) {
    row.cells.push_back(Trimmed(line.substr(std::min(bars[i] + 1, line.size()),
                                            bars[i + 1] - bars[i] - 1)));
  }
  return line.size();
}

}  // namespace

bool TextRow::is_ruler() const {
  return text.find_first_not_of("-=+|:,; \t\r") == kNone &&
         (text.find("--") != kNone || text.find("==") != kNone);
}

bool TextRow::is_blank() const {
  return std::ranges::all_of(cells, &std::string_view::empty);
}

void TakeRow(std::string_view& text, const Dialect& dialect, TextRow& row) {
  row.cells.clear();
  row.quoted.clear();
  const std::size_t length = dialect.bars.empty()
                                 ? RowCutter(text, dialect, row).Cut()
                                 : CutAtBars(text, dialect, row);
  row.text = text.substr(0, length);
  text.remove_prefix(std::min(length + 1, text.size()));
}

std::optional<std::size_t> RestOfQuotedRow(std::string_view text,
                                           const Dialect& dialect) {
  if (!dialect.bars.empty()) return std::nullopt;
  TextRow row;
  const auto length = RowCutter(text, dialect, row).CutFromWithinQuotes();
  if (!length) return std::nullopt;
  return std::min(*length + 1, text.size());
}

std::optional<double> ParseCell(std::string_view cell,
                                Dialect::Decimal decimal) {
  if (decimal == Dialect::Decimal::kPoint) return ParseReal(cell);
  const std::size_t comma = cell.find(',');
  if (comma == kNone) {
    // Among decimal commas, a point may group thousands.
    if (decimal == Dialect::Decimal::kComma && cell.find('.') != kNone)
      return std::nullopt;
    return ParseReal(cell);
  }
  std::array<char, 128> copy;  // NOLINT: filled as far as it is read.
  if (cell.size() > copy.size() || comma + 1 == cell.size())
    return std::nullopt;
  std::memcpy(copy.data(), cell.data(), cell.size());
  copy[comma] = '.';
  return ParseReal({copy.data(), cell.size()});
}

bool TakeNumbers(std::string_view& text, const Dialect& dialect,
                 std::span<double> numbers) {
  const char* at = text.data();
  const char* const end = at + std::min<std::size_t>(text.size(), kMaxRowBytes);
  const auto take = [&](char wanted) {
    const bool found = at < end && *at == wanted;
    at += found ? 1 : 0;
    return found;
  };
  for (double& number : numbers) {
    if (&number != numbers.data() && !take(dialect.separator)) return false;
    while (take(' ')) {
    }
    const auto [after, error] = std::from_chars(at, end, number);
    if (error != std::errc() || !std::isfinite(number)) return false;
    at = after;
  }
  if (dialect.line_end != '\r') take('\r');
  if (!take(dialect.line_end)) return false;
  text.remove_prefix(at - text.data());
  return true;
}

}  // namespace copse::internal
