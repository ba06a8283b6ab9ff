#include "copse/io/internal/text_header.h"

#include <algorithm>
#include <array>
#include <optional>

#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

template <std::size_t N>
bool IsOneOf(std::string_view cell,
             const std::array<std::string_view, N>& words) {
  return std::ranges::count(words, Lowered(cell)) > 0;
}

bool IsAnyNumber(std::string_view cell) {
  return ParseCell(cell, Dialect::Decimal::kEither).has_value();
}

bool IsValue(std::string_view cell) {
  constexpr std::array<std::string_view, 7> kMissing = {
      "na", "n/a", "#n/a", "null", "none", "-", "?"};
  return IsAnyNumber(cell) || IsOneOf(cell, kMissing);
}

bool NamesCoordinates(const TextRow& row) {
  constexpr std::array<std::string_view, 4> kFirst = {"x", "ra", "lon",
                                                      "longitude"};
  return std::ranges::any_of(row.cells,
                             [&](auto cell) { return IsOneOf(cell, kFirst); });
}

// A line such as "-----+-----" under a header.
bool IsRuler(const TextRow& row) {
  return row.text.find_first_not_of("-=+|:,; \t\r") == std::string_view::npos &&
         (row.text.find("--") != std::string_view::npos ||
          row.text.find("==") != std::string_view::npos);
}

class HeaderSearch {
 public:
  explicit HeaderSearch(const TextSample& sample)
      : sample_(sample),
        width_(sample.numeric.size()),
        numeric_columns_(std::ranges::count(sample.numeric, true)) {}

  TextHeader Run() const {
    const std::vector<TextRow>& rows = sample_.rows;
    std::size_t clean = 0;
    while (clean < rows.size() && !IsCleanData(rows[clean])) ++clean;

    const std::optional<std::size_t> line = HeaderLine(clean);
    TextHeader header;
    if (line) {
      header.in_comment = rows[*line].is_comment;
      header.names.assign(rows[*line].cells.begin(), rows[*line].cells.end());
      // R leaves the column of row names without a name.
      if (header.names.size() < width_ && !EndsEmpty(rows, clean)) {
        header.names.emplace(header.names.begin());
      }
      header.names.resize(width_);
    }
    for (std::size_t& at = header.first_row; at < clean; ++at) {
      if (at == line || rows[at].is_comment || IsRuler(rows[at])) continue;
      if (line && !header.in_comment ? at > *line : MayBeData(rows[at])) break;
      header.titles.push_back(Trimmed(rows[at].text));
    }
    return header;
  }

 private:
  static bool EndsEmpty(const std::vector<TextRow>& rows, std::size_t at) {
    return at < rows.size() && rows[at].cells.back().empty();
  }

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
           CountInNumericColumns(row, IsAnyNumber) == numeric_columns_;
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

  bool MayBeHeader(const TextRow& row) const {
    const auto is_name = [](std::string_view cell) {
      return !cell.empty() && !IsValue(cell);
    };
    const std::int64_t names = CountInNumericColumns(row, is_name);
    if (IsRuler(row) || names < std::min<std::int64_t>(2, numeric_columns_))
      return false;
    // Beside known names, others may be numbers, such as years.
    if (NamesCoordinates(row))
      return sample_.Fits(row) || row.cells.size() + 1 == width_;
    return sample_.Fits(row) && CountInNumericColumns(row, IsValue) == 0;
  }

  // Of the lines that could be the header: the last, preferring one that is no
  // comment, and one that names coordinates.
  std::optional<std::size_t> HeaderLine(std::size_t end) const {
    std::optional<std::size_t> best;
    int best_merit = 0;
    for (std::size_t at = 0; at < end; ++at) {
      const TextRow& row = sample_.rows[at];
      const int merit =
          (row.is_comment ? 0 : 2) + (NamesCoordinates(row) ? 1 : 0);
      if (merit < best_merit || !MayBeHeader(row)) continue;
      best = at;
      best_merit = merit;
    }
    return best;
  }

  const TextSample& sample_;
  std::size_t width_;
  std::int64_t numeric_columns_;
};

}  // namespace

TextHeader FindHeader(const TextSample& sample) {
  return HeaderSearch(sample).Run();
}

}  // namespace copse::internal
