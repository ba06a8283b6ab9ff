#pragma once

#include "copse/comm/context.h"

namespace copse {

// Collective. As a barrier, but all ranks leave at one instant of a shared
// clock, so that short timings can start together. Returns whether this rank
// did: one that heard of the instant too late, or was not running then, did
// not. A miss makes later calls on this context wait longer.
[[nodiscard]] bool Harmonize(const Context& context);

}  // namespace copse
