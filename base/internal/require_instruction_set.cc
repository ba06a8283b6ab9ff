#include <cstdio>
#include <cstdlib>

#include "copse/base/internal/instruction_set.h"

namespace copse::internal {

// It runs first, and itself uses nothing that an x86-64 processor could lack.
#if defined(__x86_64__)
[[gnu::constructor(101), gnu::target("arch=x86-64")]]
#endif
void RequireInstructionSet() {
  const char* const missing = MissingInstructionSet();
  if (missing == nullptr) return;
  dprintf(2,
          "copse: this build uses %s, which this processor lacks: build "
          "on it, or with --config=portable\n",
          missing);
  std::_Exit(1);
}

}  // namespace copse::internal
