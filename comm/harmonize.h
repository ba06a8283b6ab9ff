#pragma once

#include "copse/comm/context.h"

namespace copse {

// Collective. Acts as a barrier that all ranks leave at the same instant of a
// shared clock, so that short timings can start together. Returns false if this
// rank missed the instant, because it heard of it too late or was not running
// at the time. After a miss, later calls on this context wait longer.
[[nodiscard]] bool Harmonize(const Context& context);

}  // namespace copse
