#pragma once

#include <functional>

#include "copse/base/internal/clock.h"

namespace copse::internal {

class Mailbox;

// Rank 0's clock, as each rank of a context can tell it. It is attached to the
// context.
struct SharedClock {
  double Time() const { return own() + offset; }

  // Collective. The ranks that know the time double in each round. A rank takes
  // it from the quickest of some ping-pongs, so it errs by at most half of one.
  void Measure(Mailbox& mailbox);

  std::function<double()> own = Now;  // Tests put in others.
  double offset = 0;
  double measured_at = 0;
  int measurements = 0;
};

}  // namespace copse::internal
