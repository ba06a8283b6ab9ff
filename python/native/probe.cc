// A library that any processor can load. It says whether the one beside it,
// which was compiled alike, can run here.

#include "copse/base/internal/instruction_set.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char* copse_missing_instruction_set() {
  return copse::internal::MissingInstructionSet();
}
