#pragma once

#include <functional>
#include <optional>
#include <shared_mutex>

#include "copse/base/internal/call_control.h"
#include "copse/comm/context.h"
#include "copse/framework/run_options.h"
#include "copse/python/native/bindings.h"

namespace copse::python {

// What Python holds of one call, to watch it and to stop it.
struct Control {
  // With 0 threads, the call has all those of its context.
  Control(int threads, bool may_wait, bool has_progress);

  // Has the passes of a run report here.
  void Watch(RunOptions& run);

  internal::CallControl call;
  // If not, the call raises `NotQuick` when another thread has the context, or
  // after a tenth of a second. It may then be made again.
  const bool may_wait;
  const bool has_progress;
  // The passes that have ended, plus the share of this one that is done.
  std::atomic<double> progress = 0;
};

// Several threads may search with queries of their own, on one rank. Any other
// call needs the context to itself.
enum class Access { kShared, kAlone };

// A context. It is never destroyed, so no garbage collection is collective.
class Ranks {
 public:
  // Throws Error once it has ended.
  const Context& context() const;

  // Runs the work without the interpreter's lock.
  void Run(Control& control, Access access, const std::function<void()>& work);

  template <class Work>
  auto Compute(Control& control, Access access, Work work) {
    std::optional<decltype(work())> result;
    Run(control, access, [&] { result.emplace(work()); });
    return std::move(result).value();
  }

 private:
  friend void BindRanks(py::module_& module);

  void RunLocked(Control& control, Access access,
                 const std::function<void()>& work);

  std::optional<Context> context_;
  bool uses_mpi_ = false;
  std::shared_timed_mutex mutex_;
};

}  // namespace copse::python
