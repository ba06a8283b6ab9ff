#pragma once

#include <tbb/task_arena.h>

#include <cstdint>

namespace copse::internal {

// Calls run(task, i) for each i below `count`, on the arena's threads. It is
// compiled by itself, so that TBB's templates can be left out of a check for
// data races with no code of Copse's.
void ParallelFor(tbb::task_arena& arena, std::int64_t count,
                 void (*run)(void* task, std::int64_t i), void* task);

}  // namespace copse::internal
