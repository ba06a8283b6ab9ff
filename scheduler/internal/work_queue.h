#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "copse/scheduler/internal/grain.h"
#include "copse/trees/internal/rank_range.h"

namespace copse::internal {

struct WorkRequest {
  int rank = 0;
  Coordinates place{};  // Where that rank has been working.
};

struct WorkReply {
  std::optional<Grain> grain{};
  // With no grain: ranks that are known to have none left to give.
  RankRange exhausted{};
};

// A rank asks for work and gets a grain, or none. Each grain is given out once,
// and a queue that has refused stays empty.
class WorkQueue {
 public:
  virtual ~WorkQueue() = default;
  virtual WorkReply GetWork(const WorkRequest& request) = 0;
};

// Makes any queue thread-safe.
class LockedQueue final : public WorkQueue {
 public:
  explicit LockedQueue(std::unique_ptr<WorkQueue> queue)
      : queue_(std::move(queue)) {}

  WorkReply GetWork(const WorkRequest& request) override {
    const std::lock_guard lock(mutex_);
    return queue_->GetWork(request);
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<WorkQueue> queue_;
};

}  // namespace copse::internal
