#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>

#include "copse/comm/internal/runtime.h"

namespace copse::internal {

// Where ranks from outside a context join its passes. It is attached to the
// context, and only rank 0's is opened. Thread-safe.
class GuestDoor {
 public:
  using TakeLeave = std::function<void(const Bytes& farewell)>;

  // If set, on every rank, guests are welcome. It hears of unstarted grains.
  std::function<void(std::int64_t)> report_backlog;

  void Open(Bytes invitation, TakeLeave take_leave) {
    const std::lock_guard lock(mutex_);
    invitation_ = std::move(invitation);
    take_leave_ = std::move(take_leave);
  }

  // The pass's description, or nothing if none is open. One who gets it must
  // then be dismissed.
  Bytes Admit() {
    const std::lock_guard lock(mutex_);
    guests_ += invitation_.empty() ? 0 : 1;
    return PackArray(invitation_);
  }

  void Dismiss(const Bytes& farewell) {
    take_leave_(farewell);
    --guests_;
  }

  // Returns when all guests have left.
  void Close(Runtime& runtime) {
    std::unique_lock lock(mutex_);
    invitation_ = {};
    lock.unlock();
    runtime.Wait({"the wait for helpers"}, [&] { return guests_ == 0; });
  }

 private:
  std::mutex mutex_;
  Bytes invitation_;
  TakeLeave take_leave_;
  std::atomic<int> guests_ = 0;
};

}  // namespace copse::internal
