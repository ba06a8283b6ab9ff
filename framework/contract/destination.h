#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace copse::internal {

inline constexpr int kMaxResultArrays = 16;

// Where the results for this rank's rows belong. They fill one or more arrays
// side by side. A row is one entry in each array, or any number of entries if
// the results are lists.
struct Destination {
  struct Array {
    std::byte* data = nullptr;
    std::size_t entry_bytes = 0;
    std::size_t bytes_before = 0;  // Of one entry in each earlier array.
  };

  // False for a rule that has no result for each query.
  bool exists() const { return array_count > 0; }

  // If set, rows are numbered by position and stay on the ranks that own the
  // points. Otherwise they are numbered by id.
  bool in_tree_order = false;
  int array_count = 0;
  std::array<Array, kMaxResultArrays> arrays{};
  std::size_t entry_bytes = 0;  // In all the arrays together.
  // For lists: where each row's entries begin, and last their total.
  const std::int64_t* offsets = nullptr;
};

}  // namespace copse::internal
