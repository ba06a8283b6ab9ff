#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "copse/io/internal/cells.h"

namespace copse::internal {

// Where one column's values lie in binary records, and how they are stored.
// Each method is given the place of the first value.
struct Field {
  using Kind = CellType::Kind;

  // Whether it is a number of a width that can be read.
  bool is_numeric() const;
  // Of its values, once they are loaded.
  CellType type() const;

  // For one that is numeric. A null is NaN.
  void Load(const char* stored, std::int64_t rows, double* to,
            std::int64_t to_stride) const;
  double ValueAt(const char* stored) const;

  // Adds the values to `cells`.
  void Load(const char* stored, std::int64_t rows, Cells& cells) const;
  // Over zeros. The values must fit, and are rounded to the scale.
  void Store(const Cells& cells, char* stored) const;

  std::string name{};
  Kind kind = Kind::kOther;
  std::int64_t bytes = 0;  // Text is padded to so many with zeros.
  bool big_endian = false;
  std::int64_t offset = 0;  // Of row 0's value.
  std::int64_t stride = 0;
  // The value is what is stored, times the scale, plus the shift.
  double scale = 1;
  double shift = 0;
  std::optional<Exact> null{};  // What is stored for a missing value.
  unsigned mask = 0;            // If not 0, the bits of one byte that it takes.
  bool is_utf32 = false;
};

}  // namespace copse::internal
