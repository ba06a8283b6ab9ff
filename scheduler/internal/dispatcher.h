#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "copse/comm/internal/rpc.h"
#include "copse/scheduler/internal/work_seeker.h"
#include "copse/trees/internal/page.h"

namespace copse::internal {

// Gives one rank's workers their grains for a pass, and serves its queue to the
// other ranks. It joins the plain policy classes to RPC. Thread-safe.
class Dispatcher final : private WorkQueue {
 public:
  // Before the session opens. Collective, except for a helper.
  Dispatcher(RpcSession& session, const PagedTree& queries, Scheduler policy,
             std::int64_t most_grain_points);

  std::int64_t own_grains() const { return own_grains_; }

  // Before the session opens. `listener` hears how many grains this rank's
  // queue holds: now, and whenever that has halved. Any thread may call it.
  void ReportBacklog(std::function<void(std::int64_t)> listener);

  // Whether the next grain would come from this rank's queue, at no wait.
  bool HasOwnGrain() const { return asks_itself_; }

  // Nothing once no grain is left for this rank or, with `only_own`, none
  // in its own queue. Another rank's grain comes with its subtree.
  std::optional<Grain> Next(bool only_own = false);

 private:
  // This rank's queue, as others see it.
  WorkReply GetWork(const WorkRequest& request) override;

  void CountTaken();
  WorkReply Steal(int victim, const WorkRequest& request);
  void Learn(RankRange exhausted);
  Bytes PageOf(int node) const;

  RpcSession& session_;
  const PagedTree& queries_;
  const int rank_;
  const DomainMap map_;
  std::int64_t own_grains_ = 0;
  const int queue_procedure_;
  const int notice_procedure_;
  const int page_procedure_;

  std::mutex mutex_;  // For the next two. A grain takes it once.
  std::unique_ptr<WorkQueue> queue_;
  WorkSeeker seeker_;
  std::atomic<bool> asks_itself_ = seeker_.AsksItself();

  std::mutex backlog_mutex_;
  std::function<void(std::int64_t)> backlog_listener_;
  std::int64_t backlog_ = 0;
  std::int64_t reported_backlog_ = 0;
};

}  // namespace copse::internal
