#pragma once

#include <chrono>

namespace copse::internal {

// Seconds on a steady clock whose zero is particular to the host.
inline double Now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

}  // namespace copse::internal
