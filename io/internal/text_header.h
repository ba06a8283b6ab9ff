#pragma once

#include <string>
#include "copse/io/internal/text_dialect.h"

namespace copse::internal {

// What stands above the data of a text table.
struct TextHeader {
  std::size_t first_row = 0;  // Of the sample's rows, the first that is data.
  std::vector<std::string> names{};  // One for each column, or none.
  bool in_comment = false;
  std::vector<std::string_view> titles{};  // Lines that are passed over.
};

// A line that might be a broken row counts as data, so that it is reported and
// not dropped.
TextHeader FindHeader(const TextSample& sample);

}  // namespace copse::internal
