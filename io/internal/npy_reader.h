#pragma once

#include <memory>

#include "copse/io/internal/field.h"
#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyLayout {
  enum class Form { kVector, kMatrix, kRecords };

  Form form;
  std::int64_t rows;
  std::vector<Field> fields;  // Only those of records have names.
};
NpyLayout ReadNpyHeader(const File& file);

// NumPy's format, versions 1 to 3: a vector or matrix of numbers in either
// order, or a vector of records with named fields.
std::unique_ptr<Table> OpenNpy(File file);

}  // namespace copse::internal
