#pragma once

#include <cstdint>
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
  // Collective, before the session opens.
  Dispatcher(RpcSession& session, const TreeReading& queries, Scheduler policy,
             std::int64_t most_grain_points);

  std::int64_t own_grains() const { return own_grains_; }

  // Whether the next grain would come from this rank's queue, at no wait.
  bool NextIsAtHand();

  // Nothing once no grain is left for this rank or, with `only_at_hand`, none
  // in its own queue. Another rank's grain comes with its page.
  std::optional<Grain> Next(bool only_at_hand = false);

 private:
  // This rank's queue, as others see it.
  WorkReply GetWork(const WorkRequest& request) override;

  void Learn(RankRange exhausted);
  Bytes PageOf(int node) const;

  RpcSession& session_;
  const TreeReading& queries_;
  const int rank_;
  const DomainMap map_;
  std::int64_t own_grains_ = 0;
  std::optional<LockedQueue> queue_;
  const int queue_procedure_;
  const int notice_procedure_;
  const int page_procedure_;

  std::mutex mutex_;
  WorkSeeker seeker_;
};

}  // namespace copse::internal
