#include "copse/io/internal/text_dialect.h"

#include <algorithm>
#include <map>

namespace copse::internal {
namespace {

using Decimal = Dialect::Decimal;

constexpr std::size_t kSampledRows = 1000;

// How well one separator explains the text.
struct Trial {
  TextSample sample;
  std::size_t width = 0;
  std::size_t digits = 0;  // Characters in numbers, on rows of that width.
  std::size_t words = 0;   // Cells of text beside them.
};

bool IsNumber(std::string_view cell, const TextRow& row) {
  // Alone on its line, 1,5 is two numbers.
  return ParseCell(cell,
                   row.cells.size() > 1 ? Decimal::kEither : Decimal::kPoint)
      .has_value();
}

bool HasNumbers(const TextRow& row) {
  return !row.is_comment && std::ranges::any_of(row.cells, [&](auto cell) {
    return IsNumber(cell, row);
  });
}

Trial Try(std::string_view text, const Dialect& dialect) {
  Trial trial;
  trial.sample.dialect = dialect;
  std::map<std::size_t, Trial> by_width;
  TextRow row;
  for (std::size_t taken = 0; !text.empty() && taken < kSampledRows;) {
    TakeRow(text, dialect, row);
    if (row.is_blank()) continue;
    trial.sample.rows.push_back(row);
    if (!HasNumbers(row)) continue;
    ++taken;
    Trial& tally = by_width[row.cells.size()];
    for (const std::string_view cell : row.cells) {
      const bool is_number = IsNumber(cell, row);
      tally.digits += is_number ? cell.size() : 0;
      tally.words += is_number || cell.empty() ? 0 : 1;
    }
  }
  for (const auto& [width, tally] : by_width) {
    if (tally.digits <= trial.digits) continue;
    trial.width = width;
    trial.digits = tally.digits;
    trial.words = tally.words;
  }
  // With no numbers, there is at most a header.
  for (const TextRow& header : trial.sample.rows) {
    if (trial.digits == 0) trial.width = header.cells.size();
  }
  return trial;
}

Trial BestTrial(std::string_view text) {
  const bool old_mac = text.find('\n') == std::string_view::npos;
  const char line_end = old_mac ? '\r' : '\n';
  Trial best;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    Trial trial = Try(text, {separator, line_end});
    // Spaces also cut numbers out of cells of text, so they must win clearly.
    const bool is_clear = separator != ' ' || trial.words == 0 ||
                          best.width < 2 || trial.digits > 2 * best.digits;
    if (trial.digits == 0 ? best.digits == 0 && trial.width > best.width
                          : trial.digits > best.digits && is_clear) {
      best = std::move(trial);
    }
  }
  return best;
}

bool CouldGroupThousands(std::string_view cell) {
  cell.remove_prefix(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 &&
         cell.front() != '0' &&
         cell.find_first_of("eE") == std::string_view::npos;
}

void JudgeCells(TextSample& sample, std::size_t width) {
  std::vector<int> lead_of_numbers(width);
  std::vector<bool> has_numbers(width);
  int points = 0;
  int commas = 0;
  bool comma_is_decimal = sample.dialect.separator == ';';
  for (const TextRow& row : sample.rows) {
    if (row.cells.size() != width || !HasNumbers(row)) continue;
    for (std::size_t column = 0; column < width; ++column) {
      const std::string_view cell = row.cells[column];
      if (!IsNumber(cell, row)) {
        lead_of_numbers[column] -= cell.empty() ? 0 : 1;
        continue;
      }
      ++lead_of_numbers[column];
      has_numbers[column] = true;
      points += cell.find('.') == std::string_view::npos ? 0 : 1;
      if (cell.find(',') == std::string_view::npos) continue;
      ++commas;
      comma_is_decimal = comma_is_decimal || !CouldGroupThousands(cell);
    }
  }
  const bool has_rows = std::ranges::count(has_numbers, true) > 0;
  for (std::size_t column = 0; column < width; ++column) {
    sample.numeric.push_back(
        !has_rows || (has_numbers[column] && lead_of_numbers[column] >= 0));
  }
  if (commas > 0 && commas >= points && comma_is_decimal) {
    sample.dialect.decimal = Decimal::kComma;
  } else if (points == 0 && sample.dialect.separator == ';') {
    sample.dialect.decimal = Decimal::kEither;
  }
}

}  // namespace

bool TextSample::Fits(const TextRow& row) const {
  if (row.cells.size() == numeric.size()) return true;
  if (row.cells.size() < numeric.size()) {
    // Only text may be left off the end.
    return dialect.separator != ' ' &&
           std::count(numeric.begin() + std::ssize(row.cells), numeric.end(),
                      true) == 0 &&
           row.cells.size() + 1 == numeric.size();
  }
  return (dialect.separator == ' ' && !numeric.back()) ||
         std::all_of(row.cells.begin() + std::ssize(numeric), row.cells.end(),
                     [](std::string_view cell) { return cell.empty(); });
}

TextSample SampleText(std::string_view text) {
  Trial best = BestTrial(text);
  JudgeCells(best.sample, best.width);
  return std::move(best.sample);
}

}  // namespace copse::internal
