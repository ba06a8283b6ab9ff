#pragma once

#include <cstdint>
#include <functional>

#include "copse/comm/context.h"

namespace copse {

// Not collective. Runs task(begin, end) over [0, count) in ranges of `length`,
// bar the last, on this rank's threads. Rethrows what a task throws.
void ForRanges(const Context& context, std::int64_t count, std::int64_t length,
               const std::function<void(std::int64_t, std::int64_t)>& task);

// Runs step(i) for each i below `count`, for steps that are short.
template <class Step>
void ForEachIndex(const Context& context, std::int64_t count, Step step) {
  ForRanges(context, count, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) step(i);
  });
}

}  // namespace copse
