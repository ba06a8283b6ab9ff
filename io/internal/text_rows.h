#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

// Cuts text into rows and cells, once its dialect is known.

namespace copse::internal {

// A row, with any line breaks in its quoted cells, is at most this long.
inline constexpr std::int64_t kMaxRowBytes = 1 << 20;

struct Dialect {
  enum class Decimal { kPoint, kComma, kEither };

  char separator = ',';  // A space stands for any run of spaces and tabs.
  char line_end = '\n';
  Decimal decimal = Decimal::kPoint;
  // An IPAC table has cells of fixed width, between the bars of its header.
  std::vector<std::size_t> bars{};
};

struct TextRow {
  bool is_blank() const;
  // A line such as "-----+-----" under a header.
  bool is_ruler() const;

  std::string_view text;  // Without its line end.
  bool is_comment = false;
  // Without quotes, or blanks around them. Of a comment, those after its mark.
  std::vector<std::string_view> cells;
  // For each cell that is in quotes, its number and all that is between them.
  std::vector<std::pair<std::size_t, std::string_view>> quoted;
};

// Takes the first row off `text`.
void TakeRow(std::string_view& text, const Dialect& dialect, TextRow& row);

// Supposing that `text` starts a line within a quoted cell, the length of the
// rest of that row, with its line end. Nothing if no such cell could close.
std::optional<std::size_t> RestOfQuotedRow(std::string_view text,
                                           const Dialect& dialect);

// It may be infinite or NaN.
std::optional<double> ParseCell(std::string_view cell,
                                Dialect::Decimal decimal);

// The quick way for most rows: if the first is so many finite numbers with
// decimal points and nothing else, takes it, as `TakeRow` and `ParseCell`
// would.
bool TakeNumbers(std::string_view& text, const Dialect& dialect,
                 std::span<double> numbers);

}  // namespace copse::internal
