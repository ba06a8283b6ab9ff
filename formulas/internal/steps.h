#pragma once

#include <array>
#include <cstdint>

#include "copse/formulas/internal/operation.h"

// The steps of a program. An entry is one value for each of a block's eight
// queries, and a step does one operation on a whole batch of entries.
namespace copse::internal {

inline constexpr int kBatch = 32;

// Where a step finds an operand.
struct Place {
  enum Kind : std::int32_t {
    kConstant,  // Among the program's constants. The others are in the
                // workspace.
    kOneEntry,  // It serves the whole batch.
    kEntries,
    kOneNumberEach,  // For all lanes of an entry. Only kBroadcast reads these.
  };

  Kind kind = kConstant;
  std::int32_t offset = 0;  // In entries.
};

struct Step {
  Operation operation;
  std::int32_t operand_count = 0;
  std::array<Place, 3> operands{};
  std::int32_t result = 0;  // The offset of its entries.
  // The last step that reads the result. For an output, it is past the end.
  std::int32_t last_reader = 0;
};

// The values of one operand or output.
struct Entries {
  const Reals& operator[](std::ptrdiff_t i) const { return first[i * stride]; }

  const Reals* first;
  std::ptrdiff_t stride;
};

inline Entries EntriesAt(Place place, const Reals* workspace,
                         const Reals* constants) {
  return {
      (place.kind == Place::kConstant ? constants : workspace) + place.offset,
      place.kind == Place::kEntries ? 1 : 0};
}

}  // namespace copse::internal
