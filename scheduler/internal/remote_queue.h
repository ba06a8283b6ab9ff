#pragma once

#include "copse/comm/internal/rpc.h"
#include "copse/scheduler/internal/work_queue.h"

namespace copse::internal {

// Offers a thread-safe queue to other ranks. Returns the procedure's number.
int ServeQueue(RpcSession& session, WorkQueue& queue);

// The queue that `rank` serves. Asking it waits for the reply.
class RemoteQueue final : public WorkQueue {
 public:
  RemoteQueue(RpcSession& session, int procedure, int rank)
      : session_(session), procedure_(procedure), rank_(rank) {}

  WorkReply GetWork(const WorkRequest& request) override;

 private:
  RpcSession& session_;
  int procedure_;
  int rank_;
};

}  // namespace copse::internal
