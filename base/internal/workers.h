#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace copse::internal {

inline constexpr int kMaxThreads = 4096;

// A rank's threads: a TBB arena of its own, so no global limit is touched. TBB
// may lend it fewer threads than asked for, so no task may wait for another to
// start. In a child of `fork`, where TBB's threads are gone, loops run on the
// calling thread.
class Workers {
 public:
  explicit Workers(int threads);
  ~Workers();

  int threads() const { return threads_; }

  // Throws InputError if the system will not start the threads. TBB starts them
  // later, and would then abort.
  void CheckThreadsCanStart() const;

  // Runs task(i) for each i below `count`, and rethrows what a task throws.
  void ForEach(std::int64_t count,
               const std::function<void(std::int64_t)>& task);

  // The same, but no CallControl stops it: its tasks see to that themselves.
  void ForEachWithoutStop(std::int64_t count,
                          const std::function<void(std::int64_t)>& task);

  // Runs task(begin, end) over [0, count) in ranges of `length`, bar the last.
  void ForRanges(std::int64_t count, std::int64_t length,
                 const std::function<void(std::int64_t, std::int64_t)>& task);

 private:
  struct Arena;

  void RunUnderControl(std::int64_t count,
                       const std::function<void(std::int64_t)>& task,
                       bool may_stop);
  void Run(std::int64_t count, const std::function<void(std::int64_t)>& task);

  int threads_;
  std::unique_ptr<Arena> arena_;
};

// While the result is held, TBB runs this many threads even on fewer cores. The
// limit is global, so it is for a program to set, and never for the library.
std::shared_ptr<void> AllowThreads(int threads);

}  // namespace copse::internal
