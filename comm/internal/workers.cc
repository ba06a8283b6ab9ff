#include "copse/comm/internal/workers.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace copse::internal {

struct Workers::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

Workers::Workers(int threads) : threads_(threads) {
  // TBB would print a warning about an arena that it cannot fill.
  const auto limit = static_cast<int>(tbb::global_control::active_value(
      tbb::global_control::max_allowed_parallelism));
  arena_ = std::make_unique<Arena>(std::min(threads, limit));
}

Workers::~Workers() = default;

void Workers::ForEach(std::int64_t count,
                      const std::function<void(std::int64_t)>& task) {
  if (threads_ == 1 || count == 1) {
    for (std::int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  arena_->execute([&] {
    tbb::parallel_for(std::int64_t{0}, count, task, tbb::simple_partitioner());
  });
}

void Workers::ForRanges(
    std::int64_t count, std::int64_t length,
    const std::function<void(std::int64_t, std::int64_t)>& task) {
  ForEach((count + length - 1) / length, [&](std::int64_t range) {
    task(range * length, std::min(count, (range + 1) * length));
  });
}

std::shared_ptr<void> AllowThreads(int threads) {
  return std::make_shared<tbb::global_control>(
      tbb::global_control::max_allowed_parallelism, threads);
}

}  // namespace copse::internal
