#pragma once

#include <functional>
#include <mutex>

#include "copse/base/internal/clock.h"
#include "copse/framework/pass/grain_task.h"
#include "copse/framework/run_options.h"
#include "copse/scheduler/internal/grain.h"

namespace copse::internal {

// Adds up what a rank's threads do in one pass.
class GrainFigures {
 public:
  GrainFigures(const Context& context, const RunOptions& options)
      : context_(context), options_(options) {}

  void Start() { start_ = Now(); }

  // Thread-safe. `then` runs with no other thread in this method.
  void Add(const Grain& grain, const PairTotals& pairs, double seconds,
           const std::function<void(const Statistics&)>& then);

  // Adds them to the options' statistics, for the time since `Start`.
  void Report(std::int64_t page_bytes) const;

 private:
  const Context& context_;
  const RunOptions& options_;
  double start_ = 0;
  std::mutex mutex_;
  Statistics figures_;
};

}  // namespace copse::internal
