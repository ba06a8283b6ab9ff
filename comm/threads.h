#pragma once

#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

#include "copse/comm/context.h"

namespace copse {

// Divides [0, count) into ranges of `length`, of which the last may be shorter,
// and runs task(begin, end) for each on this rank's threads. If a task throws,
// the exception is rethrown here. It is not collective.
void ForRanges(const Context& context, std::int64_t count, std::int64_t length,
               const std::function<void(std::int64_t, std::int64_t)>& task);

// Runs step(i) for each i from 0 to below `count`, on this rank's threads. It
// suits steps that are short.
template <class Step>
void ForEachIndex(const Context& context, std::int64_t count, Step step) {
  ForRanges(context, count, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) step(i);
  });
}

// Like `ForRanges`, for a task that returns a value of any type but bool.
// Returns the values in the order of the ranges, so their sum does not depend
// on the number of threads.
template <class Task>
auto MapRanges(const Context& context, std::int64_t count, std::int64_t length,
               Task task) {
  using Value = std::invoke_result_t<Task&, std::int64_t, std::int64_t>;
  static_assert(!std::is_same_v<Value, bool>, "Return an int, not a bool.");
  if (length < 1) length = 1;
  std::vector<Value> values(count > 0 ? (count - 1) / length + 1 : 0);
  ForRanges(context, count, length, [&](std::int64_t begin, std::int64_t end) {
    values[begin / length] = task(begin, end);
  });
  return values;
}

}  // namespace copse
