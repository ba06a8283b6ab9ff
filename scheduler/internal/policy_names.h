#pragma once

#include <array>

#include "copse/scheduler/policy.h"

namespace copse::internal {

// As commands and tables spell them, in the order of `Scheduler`.
inline constexpr std::array kSchedulerNames{"centroid", "static", "simple"};

inline const char* NameOf(Scheduler scheduler) {
  return kSchedulerNames.at(static_cast<int>(scheduler));
}

}  // namespace copse::internal
