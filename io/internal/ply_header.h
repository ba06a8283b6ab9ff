#pragma once

#include <string>
#include <vector>

#include "copse/io/internal/record_table.h"

namespace copse::internal {

struct PlyProperty {
  Field value{};
  Field length{};  // Numeric only for a list.
};

struct PlyElement {
  std::string name;
  std::int64_t count = 0;
  std::vector<PlyProperty> properties{};
};

struct PlyHeader {
  bool is_text = false;
  std::int64_t bytes = 0;
  std::vector<PlyElement> elements;  // The vertices, which have no list, last.
  std::vector<std::string> other_elements;  // In words, for the user.
};

// Leaves out the elements that follow the vertices.
PlyHeader ReadPlyHeader(const File& file);

}  // namespace copse::internal
