#pragma once

#include <atomic>
#include <limits>
#include <utility>

#include "copse/base/internal/clock.h"
#include "copse/base/internal/error_kinds.h"

namespace copse::internal {

class Workers;

// Lets a front stop one call into Copse, or give it fewer threads. It follows
// the call into the tasks of its parallel loops.
struct CallControl {
  // While one lives, this thread's calls are under the control.
  class Scope {
   public:
    explicit Scope(const CallControl* control)
        : outer_(std::exchange(current, control)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current = outer_; }

   private:
    const CallControl* outer_;
  };

  void ThrowIfStopped() const {
    if (stop || (deadline < kNoDeadline && CoarseNow() > deadline)) Throw();
  }
  [[noreturn, gnu::cold, gnu::noinline]] static void Throw() {
    throw StoppedError("the call was interrupted");
  }

  static constexpr double kNoDeadline = std::numeric_limits<double>::infinity();

  // Any thread may set it. A traversal then throws StoppedError, on all ranks.
  std::atomic<bool> stop = false;
  // The call stops by itself when `CoarseNow` has passed this.
  double deadline = kNoDeadline;
  // Whether every other loop stops too. That is only for a context of one rank,
  // since it would take several out of step.
  bool stops_any_loop = false;
  // Loops run on these, if they are fewer than the context's.
  Workers* workers = nullptr;

  static inline thread_local const CallControl* current = nullptr;
};

}  // namespace copse::internal
