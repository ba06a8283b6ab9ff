#pragma once

#include <chrono>
#include <ctime>

namespace copse::internal {

// Seconds on a steady clock whose zero is particular to the host.
inline double Now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

// The same to some milliseconds, and several times quicker to read.
inline double CoarseNow() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return static_cast<double>(now.tv_sec) +
         1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace copse::internal
