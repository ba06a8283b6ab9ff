#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "copse/io/internal/cells.h"

namespace copse::internal {

// What must be known of all a column's values before any is written.
struct ColumnProfile {
  // Collectives align their values to 8 bytes.
  using Bound [[gnu::aligned(8)]] = Exact;

  static ColumnProfile Of(const Cells& cells);
  ColumnProfile operator+(const ColumnProfile& other) const;

  bool has(Quirk quirk) const { return (quirks & quirk) != 0; }
  // The type that holds every value. It is text where no number's would.
  CellType type() const;

  CellType seen{};
  Bound least = INFINITY;  // Of the finite numbers.
  Bound most = -INFINITY;
  std::int64_t missing = 0;                     // Cells with no number.
  std::array<std::int64_t, 16> small_counts{};  // Of the values 0 to 15.
  std::int64_t longest = 0;  // These two are in bytes of text.
  std::int64_t all_text = 0;
  std::int64_t formulas = 0;
  unsigned quirks = 0;
};

bool IsPrintableAscii(std::string_view text);

// Whether a spreadsheet would run the text. A signed number or angle is safe.
bool LooksLikeFormula(std::string_view text);

}  // namespace copse::internal
