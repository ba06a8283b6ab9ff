#pragma once

#include "copse/base/internal/language.h"

// A compiler that fuses a multiply and an add rounds a distance unlike the
// library, which changes counts. No macro says whether it does, so each source
// file that measures distances tries it as the program starts.
namespace copse::internal {

void NoteContraction();

// If a file was so compiled, prints a warning the first time.
void WarnOfContraction();

[[maybe_unused]] static const bool kContractionWasTried = [] {
  // The square's last term, 2^-60, is lost unless the two steps are fused.
  const volatile double factor = 1 + 0x1p-30;
  const volatile double rounded_square = 1 + 0x1p-29;
  if (factor * factor - rounded_square != 0) NoteContraction();
  return true;
}();

}  // namespace copse::internal
