#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "copse/comm/internal/runtime.h"

namespace copse::internal {

// Lets helpers, which are ranks from outside a context, join its passes. It is
// attached to the context, and only rank 0's is opened. Thread-safe.
class HelperAdmission {
 public:
  using OnReport = std::function<void(const Bytes& report)>;

  // Helpers are wanted only if this is set, on every rank. It is told how many
  // grains have not been started.
  std::function<void(std::int64_t)> report_backlog;

  void Open(Bytes description, OnReport on_report) {
    const std::lock_guard lock(mutex_);
    description_ = std::move(description);
    on_report_ = std::move(on_report);
  }

  // Gives the description of the pass, or nothing if none is open. A helper
  // that gets one must be released later.
  Bytes Admit() {
    const std::lock_guard lock(mutex_);
    helpers_ += description_.empty() ? 0 : 1;
    return PackArray(description_);
  }

  void Release(const Bytes& report) {
    on_report_(report);
    --helpers_;
  }

  // Returns when all helpers have left.
  void Close(Runtime& runtime) {
    std::unique_lock lock(mutex_);
    description_ = {};
    lock.unlock();
    runtime.Wait({"the wait for helpers"}, [&] { return helpers_ == 0; });
  }

 private:
  std::mutex mutex_;
  Bytes description_;
  OnReport on_report_;
  std::atomic<int> helpers_ = 0;
};

}  // namespace copse::internal
