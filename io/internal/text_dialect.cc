#include "copse/io/internal/text_dialect.h"

#include <algorithm>
#include <map>

#include "copse/io/internal/coordinate_names.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

using Decimal = Dialect::Decimal;

constexpr std::size_t kSampledRows = 1000;

// How well one separator explains the text.
struct Trial {
  TextSample sample;
  std::size_t width = 0;
  std::size_t digits = 0;   // Characters in numbers, on rows of that width.
  std::size_t words = 0;    // Cells of text beside them.
  bool has_header = false;  // A ruler, or names of coordinates, of that width.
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
  bool only_comments = true;
  for (const TextRow& header : trial.sample.rows) {
    only_comments = only_comments && header.is_comment;
    if (trial.digits == 0 && (only_comments || !header.is_comment))
      trial.width = header.cells.size();
  }
  trial.has_header =
      std::ranges::any_of(trial.sample.rows, [&](const TextRow& line) {
        return trial.width > 1 && line.cells.size() == trial.width &&
               !HasNumbers(line) &&
               (line.is_ruler() ||
                std::ranges::any_of(
                    line.cells, [](auto cell) { return NamesAxis(cell, 0); }));
      });
  return trial;
}

// An IPAC table has keywords that start with a backslash, up to four lines
// with bars, and then rows with a space under each bar.
std::vector<std::size_t> IpacBars(std::string_view text, char line_end) {
  constexpr int kMostHeaderLines = 4;
  std::vector<std::size_t> bars;
  for (int headers = 0; !text.empty() && headers <= kMostHeaderLines;) {
    const std::string_view line = text.substr(0, text.find(line_end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.starts_with('\\') || Trimmed(line).empty()) continue;
    if (line.starts_with(' ') && bars.size() > 1 && line.find('|') != bars[1])
      return bars;
    if (!line.starts_with('|')) break;
    if (++headers > 1) continue;
    for (std::size_t at = 0; (at = line.find('|', at)) < line.size(); ++at)
      bars.push_back(at);
  }
  return {};
}

// Where rows end in a carriage return, a quoted cell may still hold line feeds.
char LineEndOf(std::string_view text) {
  const std::size_t feed = text.find('\n');
  if (feed == std::string_view::npos) return '\r';
  const std::string_view above = text.substr(0, feed);
  return std::ranges::count(above, '"') % 2 == 1 &&
                 above.find('\r') < above.rfind('"')
             ? '\r'
             : '\n';
}

Trial BestTrial(std::string_view text) {
  const char line_end = LineEndOf(text);
  if (auto bars = IpacBars(text, line_end); !bars.empty())
    return Try(text, {' ', line_end, Decimal::kPoint, std::move(bars)});
  Trial best;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    Trial trial = Try(text, {separator, line_end});
    // Spaces also cut numbers out of cells of text, so they must win clearly.
    const bool is_clear =
        separator != ' ' || ((trial.has_header || !best.has_header) &&
                             (trial.words == 0 || best.width < 2 ||
                              trial.digits > 2 * best.digits));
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
  sample.has_commas.resize(width);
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
      sample.has_commas[column] = true;
      comma_is_decimal = comma_is_decimal || !CouldGroupThousands(cell);
    }
  }
  sample.has_numbers = std::ranges::count(has_numbers, true) > 0;
  for (std::size_t column = 0; column < width; ++column) {
    sample.numeric.push_back(
        !sample.has_numbers ||
        (has_numbers[column] && lead_of_numbers[column] >= 0));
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

bool TextSample::IsRowLike(const TextRow& comment) const {
  if (comment.cells.size() != numeric.size()) return false;
  // With no other row to go by, the first column may be text.
  const std::size_t first = has_numbers || numeric.size() == 1 ? 0 : 1;
  for (std::size_t i = first; i < numeric.size(); ++i) {
    if (numeric[i] && !ParseCell(comment.cells[i], dialect.decimal))
      return false;
  }
  return true;
}

TextSample SampleText(std::string_view text) {
  Trial best = BestTrial(text);
  JudgeCells(best.sample, best.width);
  return std::move(best.sample);
}

}  // namespace copse::internal
