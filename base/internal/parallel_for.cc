#include "copse/base/internal/parallel_for.h"

#include <tbb/parallel_for.h>

namespace copse::internal {

void ParallelFor(tbb::task_arena& arena, std::int64_t count,
                 void (*run)(void* task, std::int64_t i), void* task) {
  arena.execute([&] {
    tbb::parallel_for(
        std::int64_t{0}, count, [=](std::int64_t i) { run(task, i); },
        tbb::simple_partitioner());
  });
}

}  // namespace copse::internal
