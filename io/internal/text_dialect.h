#pragma once

#include <string_view>
#include <vector>

#include "copse/io/internal/text_rows.h"

namespace copse::internal {

// The first rows of a text, cut by the dialect that fits them best.
struct TextSample {
  // Whether the row has the table's cells, but for empty ones at its end, and
  // for words that run on from a last column of text.
  bool Fits(const TextRow& row) const;

  // Whether a comment would be a row of the table if its mark were text.
  bool IsRowLike(const TextRow& comment) const;

  Dialect dialect;
  bool has_numbers = false;
  std::vector<TextRow> rows;     // None is blank.
  std::vector<bool> numeric;     // Of each column, going by most of its cells.
  std::vector<bool> has_commas;  // Of each column, in a number.
};

// The result views `text`, which holds whole lines.
TextSample SampleText(std::string_view text);

}  // namespace copse::internal
