#include "copse/io/internal/text_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "copse/io/internal/text_header.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::int64_t kHeadBytes = 2 * kMaxRowBytes;
constexpr std::int64_t kScanBytes = 8 * kMaxRowBytes;

class TextTable final : public Table {
 public:
  explicit TextTable(File file)
      : file_(std::move(file)), head_(file_.Read(0, kHeadBytes)) {
    sample_ = SampleText(WholeLinesOfHead());
    const TextHeader header = FindHeader(sample_);
    start_ = header.first_row < sample_.rows.size()
                 ? sample_.rows[header.first_row].text.data() - head_.data()
                 : std::ssize(head_);
    if (start_ == std::ssize(head_) &&
        (header.names.empty() || start_ < file_.size())) {
      file_.Refuse(sample_.rows.empty() ? "it holds no table"
                                        : "no row of numbers was found in it");
    }
    schema_.units = file_.size() - start_;
    schema_.names_are_doubtful =
        header.in_comment && sample_.dialect.separator == ' ';
    for (std::size_t i = 0; i < sample_.numeric.size(); ++i) {
      schema_.columns.push_back(
          {header.names.empty() ? "" : header.names[i], sample_.numeric[i]});
    }
    RefuseAmbiguities(header);
    RefuseTotals();
    if (!header.titles.empty()) {
      const std::size_t more = header.titles.size() - 1;
      schema_.notes.push_back(
          fmt::format("{}: line {}, {}, was taken as a title{}", file_.name(),
                      LineAt(header.titles[0].data() - head_.data()),
                      Quoted(header.titles[0]),
                      more == 0 ? "" : fmt::format(", with {} more", more)));
    }
    sample_.rows = {};
  }

  Buffer<double> Read(std::int64_t begin, std::int64_t end,
                      std::span<const int> columns) const override {
    Buffer<double> values;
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
          !TakeNumbers(text, sample_.dialect, numbers)) {
        return false;
      }
      double* value = add_row(before - text.size());
      for (const int column : columns) *value++ = numbers[column];
      return true;
    };
    const auto take = [&](const TextRow& row, std::int64_t at) {
      if (row.spans_lines && !knows_row_starts_) throw RowSpansLines();
      if (row.is_comment) RefuseRowLikeComment(row, at);
      if (row.is_comment || row.is_blank()) return;
      if (!sample_.Fits(row)) {
        Refuse(at, fmt::format(": it has {} cells, where the table has {}: {}",
                               row.cells.size(), schema_.columns.size(),
                               Quoted(Trimmed(row.text))));
      }
      double* value = add_row(row.text.size() + 1);
      for (const std::size_t column : columns) {
        const std::string_view cell =
            column < row.cells.size() ? row.cells[column] : "";
        *value = ParseCell(cell, sample_.dialect.decimal).value_or(NAN);
        if (!std::isfinite(*value++))
          RefuseCell(at, static_cast<int>(column), cell);
      }
    };
    ForEachRow(start_ + begin, start_ + end, take, take_quickly);
    return values;
  }

  void FindRowStarts() override {
    for (std::int64_t at = start_; at < file_.size(); at += kScanBytes) {
      ForEachRow(at, at + kScanBytes,
                 [&](const TextRow& row, std::int64_t start) {
                   if (row.spans_lines)
                     long_rows_[start + std::ssize(row.text)] = start;
                 });
    }
    knows_row_starts_ = true;
  }

 private:
  std::string_view WholeLinesOfHead() const {
    std::string_view text = head_;
    if (text.find('\0') != std::string_view::npos) {
      file_.Refuse(
          "it is neither a format that Copse reads nor UTF-8 text; save UTF-16 "
          "text as UTF-8");
    }
    if (std::ssize(text) < file_.size()) {
      text = text.substr(0, text.find_last_of("\r\n") + 1);
      if (text.empty()) RefuseLongRow(0);
    }
    if (text.starts_with(kByteOrderMark))
      text.remove_prefix(kByteOrderMark.size());
    return text;
  }

  void RefuseAmbiguities(const TextHeader& header) const {
    if (header.titles.empty() || !header.names.empty() ||
        sample_.dialect.separator != ',' || sample_.numeric.size() != 2 ||
        head_.find('.', start_) != std::string::npos ||
        Lowered(header.titles.back()) != "x") {
      return;
    }
    Refuse(start_,
           ": this may be two columns, or one with decimal commas: write "
           "decimal points, or name both columns");
  }

  // A spreadsheet's last row of sums would pass for a point.
  void RefuseTotals() const {
    constexpr std::int64_t kTailBytes = 1 << 16;
    constexpr std::array<std::string_view, 6> kLabels = {
        "total", "totals", "grand total", "sum", "mean", "average"};
    const auto is_label = [&](std::string_view cell) {
      if (cell.ends_with(':')) cell.remove_suffix(1);
      return std::ranges::count(kLabels, Lowered(cell)) > 0;
    };
    std::optional<std::int64_t> first_of_totals;
    ForEachRow(std::max(start_, file_.size() - kTailBytes), file_.size(),
               [&](const TextRow& row, std::int64_t at) {
                 if (row.is_comment || row.is_blank()) return;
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

  // Where the first column is text, a row of it may begin with any character.
  void RefuseRowLikeComment(const TextRow& row, std::int64_t at) const {
    if (sample_.numeric[0] || row.cells.size() != sample_.numeric.size() ||
        sample_.dialect.separator == ' ') {
      return;
    }
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (sample_.numeric[i] &&
          !ParseCell(row.cells[i], sample_.dialect.decimal))
        return;
    }
    Refuse(at,
           ": this may be a comment or a row: delete it, or put its first cell "
           "in quotes");
  }

  struct NoShortCut {
    bool operator()(std::string_view& /*text*/) const { return false; }
  };

  // Calls visit(row, offset) for each row that starts in these bytes, unless
  // short_cut(text) has taken it from the front of the text.
  template <class Visit, class ShortCut = NoShortCut>
  void ForEachRow(std::int64_t begin, std::int64_t end, Visit visit,
                  ShortCut short_cut = {}) const {
    if (const auto row = long_rows_.lower_bound(begin);
        row != long_rows_.end() && row->second < begin) {
      begin = row->first + 1;
    }
    if (begin >= end) return;
    const std::int64_t from = begin == start_ ? begin : begin - 1;
    const std::string bytes = file_.Read(from, end - from + kMaxRowBytes + 1);
    std::string_view text = bytes;
    if (begin != start_) {
      text.remove_prefix(
          std::min(text.find(sample_.dialect.line_end), text.size() - 1) + 1);
    }
    for (TextRow row; !text.empty();) {
      const std::int64_t at = from + (text.data() - bytes.data());
      if (at >= end) break;
      if (short_cut(text)) continue;
      TakeRow(text, sample_.dialect, row);
      if (std::ssize(row.text) > kMaxRowBytes) RefuseLongRow(at);
      visit(row, at);
    }
  }

  std::int64_t LineAt(std::int64_t offset) const {
    return file_.LineAt(offset, sample_.dialect.line_end);
  }

  [[noreturn]] void Refuse(std::int64_t offset, std::string_view rest) const {
    file_.Refuse(fmt::format("line {}{}", LineAt(offset), rest));
  }

  [[noreturn]] void RefuseLongRow(std::int64_t offset) const {
    Refuse(offset, ": it is longer than the limit of 1 MiB");
  }

  [[noreturn]] void RefuseCell(std::int64_t offset, int column,
                               std::string_view cell) const {
    const auto value = ParseCell(cell, Dialect::Decimal::kEither);
    const std::string cause =
        cell.empty() ? "the cell is empty"
        : !value     ? Quoted(cell) + " is not a number"
        : !std::isfinite(*value)
            ? Quoted(cell) + " is not a finite number"
            : Quoted(cell) +
                  " may have a decimal mark or group thousands: write all "
                  "numbers with decimal points and no groups";
    Refuse(offset, fmt::format(", {}: {}", Describe(column), cause));
  }

  File file_;
  std::string head_;
  TextSample sample_;
  std::int64_t start_ = 0;  // Of the first row of data.
  std::map<std::int64_t, std::int64_t>
      long_rows_;  // Their starts, by their ends.
  bool knows_row_starts_ = false;
};

}  // namespace

std::unique_ptr<Table> OpenText(File file) {
  return std::make_unique<TextTable>(std::move(file));
}

}  // namespace copse::internal
