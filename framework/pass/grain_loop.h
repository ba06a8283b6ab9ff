#pragma once

#include <atomic>
#include <limits>

#include "copse/framework/pass/grain_figures.h"
#include "copse/framework/pass/grain_log.h"
#include "copse/framework/pass/grain_run.h"
#include "copse/scheduler/internal/dispatcher.h"

namespace copse::internal {

std::int64_t MostGrainPoints(const Pass& pass, const RunOptions& options,
                             GrainLog::Mode log = GrainLog::Mode::kOff);

// What a rank's workers do in a pass: take grains, run them as their pages
// come, and deliver their rows. A job's own ranks and its helpers run the same
// loop.
class GrainLoop {
 public:
  // It must be made before the session runs. Collective, except for a helper.
  GrainLoop(const Pass& pass, RpcSession& session, const RunOptions& options);

  Dispatcher& dispatcher() { return dispatcher_; }
  Delivery& delivery() { return delivery_; }

  // On all of the rank's threads, until no grain is left, the pass is
  // cancelled, or `Now` is past `stop_at`. Each thread's work runs inside
  // `guard`.
  using Guard = std::function<void(const std::function<void()>&)>;
  void Run(const Guard& guard,
           const std::function<void(std::int64_t points)>& on_grain,
           double stop_at = std::numeric_limits<double>::infinity());

  // Returns whether it was the first call.
  bool Cancel() { return !cancelled_.exchange(true); }
  bool cancelled() const { return cancelled_; }

  // Adds this rank's figures, for the time since the loop began.
  void Report() const { figures_.Report(fetcher_.bytes_fetched()); }

 private:
  void Work(const std::function<void(std::int64_t)>& on_grain, double stop_at);
  bool Advance(GrainRun& run, Delivery::Writer& writer);
  void Count(GrainRun& run);

  const Pass& pass_;
  const Context& context_;
  Runtime& runtime_;
  GrainLog& log_;
  PageFetcher fetcher_;
  Dispatcher dispatcher_;
  Delivery delivery_;
  GrainFigures figures_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace copse::internal
