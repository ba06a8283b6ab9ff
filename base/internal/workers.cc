#include "copse/base/internal/workers.h"

#include <fmt/format.h>
#include <pthread.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <tuple>
#include <vector>

#include "copse/base/error.h"
#include "copse/base/internal/call_control.h"
#include "copse/base/internal/parallel_for.h"
#include "copse/base/internal/serial_time.h"
#include "copse/base/interruption.h"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace copse::internal {
namespace {

// Whether this process was forked from one in which TBB had threads. They may
// have held its locks, so TBB is then left alone for good.
bool has_lost_threads = false;

// At exit TBB would wake its threads and detach each while it ends, which can
// crash in glibc. With a handle held, they sleep until the process is gone.
void KeepThreadsToTheEnd() {
  if (has_lost_threads) return;
  using Handle = tbb::task_scheduler_handle;
  alignas(Handle) static std::byte never_destroyed[sizeof(Handle)];
  new (never_destroyed) Handle(tbb::attach());
}

// TBB orders a loop's tasks after its start and before its end, where
// ThreadSanitizer cannot see it. These tell it so, and no more.
#ifdef __SANITIZE_THREAD__
void NoteBefore(void* event) { __tsan_release(event); }
void NoteAfter(void* event) { __tsan_acquire(event); }
#else
void NoteBefore(void* /*event*/) {}
void NoteAfter(void* /*event*/) {}
#endif

// Its own address stands for the loop's start.
struct Loop {
  static void Run(void* self, std::int64_t i) {
    NoteAfter(self);
    Loop& loop = *static_cast<Loop*>(self);
    const std::unique_ptr<char, void (*)(void*)> at_exit(&loop.end, NoteBefore);
    loop.task(i);
  }

  const std::function<void(std::int64_t)>& task;
  char end = 0;
};

}  // namespace

struct Workers::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

Workers::Workers(int threads) : threads_(threads) {
  if (has_lost_threads) return;
  // TBB would print a warning about an arena that it cannot fill.
  const auto limit = static_cast<int>(tbb::global_control::active_value(
      tbb::global_control::max_allowed_parallelism));
  arena_ = std::make_unique<Arena>(std::min(threads, limit));
  static std::once_flag once;
  std::call_once(once, std::atexit, KeepThreadsToTheEnd);
}

void Workers::CheckThreadsCanStart() const {
  if (has_lost_threads) return;
  // All arenas draw on the same threads, so an earlier context's count too.
  static std::atomic<int> granted = 1;
  const int had = granted;
  const int wanted = arena_->max_concurrency();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes,
                            tbb::global_control::active_value(
                                tbb::global_control::thread_stack_size));
  // Each waits at the gate, so that all are there at once.
  std::mutex gate;
  const auto pass = [](void* mutex) -> void* {
    const std::lock_guard lock(*static_cast<std::mutex*>(mutex));
    return nullptr;
  };
  std::vector<pthread_t> started;
  started.reserve(wanted);
  int error = 0;
  gate.lock();
  for (pthread_t thread{}; error == 0 && had + std::ssize(started) < wanted;) {
    error = pthread_create(&thread, &attributes, pass, &gate);
    if (error == 0) started.push_back(thread);
  }
  gate.unlock();
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  if (error == 0) {
    granted = std::max(had, wanted);
    return;
  }
  throw InputError(fmt::format(
      "only {} of {} threads could be started ({}): ask for fewer, or raise "
      "the limit on memory or processes (ulimit -v, -u)",
      had + started.size(), wanted, std::generic_category().message(error)));
}

Workers::~Workers() {
  if (has_lost_threads) std::ignore = arena_.release();
}

void Workers::ForEach(std::int64_t count,
                      const std::function<void(std::int64_t)>& task) {
  RunUnderControl(count, task, /*may_stop=*/true);
}

void Workers::ForEachWithoutStop(
    std::int64_t count, const std::function<void(std::int64_t)>& task) {
  RunUnderControl(count, task, /*may_stop=*/false);
}

void Workers::RunUnderControl(std::int64_t count,
                              const std::function<void(std::int64_t)>& task,
                              bool may_stop) {
  const CallControl* const control = CallControl::current;
  if (control == nullptr) return Run(count, task);
  const auto controlled = [&](std::int64_t i) {
    const CallControl::Scope scope(control);
    if (may_stop) ThrowIfInterrupted();
    task(i);
  };
  Workers* const lent = control->workers;
  const bool are_fewer = lent != nullptr && lent->threads_ < threads_;
  (are_fewer && count > 1 ? lent : this)->Run(count, std::cref(controlled));
}

void Workers::Run(std::int64_t count,
                  const std::function<void(std::int64_t)>& task) {
  if (count == 1 && threads_ > 1) return task(0);
  const NotSerial parallel;
  if (threads_ == 1 || count == 0 || has_lost_threads) {
    for (std::int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  [[maybe_unused]] static const int watches_forks =
      pthread_atfork(nullptr, nullptr, [] { has_lost_threads = true; });
  Loop loop{task};
  const std::unique_ptr<char, void (*)(void*)> at_exit(&loop.end, NoteAfter);
  NoteBefore(&loop);
  ParallelFor(*arena_, count, Loop::Run, &loop);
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
