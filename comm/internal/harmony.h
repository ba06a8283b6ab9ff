#pragma once

namespace copse::internal {

// What `Harmonize` keeps from call to call. It is attached to the context.
struct Harmony {
  double slack = 0;  // On rank 0, once a broadcast has been timed.
  bool missed = false;
};

}  // namespace copse::internal
