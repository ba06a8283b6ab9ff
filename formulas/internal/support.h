#pragma once

#include "copse/formulas/internal/derivation.h"

namespace copse::internal {

// Collective. A resolved condition outside of which all of the derivation's
// values are exactly 0, such as `q < 1` for `mass * Max(1 - q, 0)`. It is true
// if none is found.
Condition SupportOfValues(Derivation& derivation);

}  // namespace copse::internal
