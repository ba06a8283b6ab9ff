#pragma once

#include <map>
#include <mutex>

#include "copse/comm/internal/rpc.h"
#include "copse/scheduler/internal/group_directory.h"

namespace copse::internal {

struct PhonebookCall {
  enum class Kind {
    kRegister,
    kUnregister,
    kReady,
    kReconsider,
    kRequest,
    kSetBacklog,
    kFinish,
    kStopMoves,
    kShutDown,
    kWorkers,
    kHighestGroup,
    kMoves,
  };

  Kind kind;
  int group = 0;
  Priority priority = Priority::kHigh;
  std::int64_t count = 0;
  std::uint64_t number = 0;  // Of a backlog: a higher one outdates a lower.
};

// Joins the directory to RPC. It runs in the handlers of whichever rank is
// called, and sends each order to the worker and the client that it names.
class PhonebookServer {
 public:
  // Before the session opens. `order_procedure` takes a GroupDirectory::Order.
  PhonebookServer(RpcSession& session, const PhonebookOptions& options,
                  int order_procedure);

  int procedure() const { return procedure_; }

 private:
  Bytes Answer(int caller, const PhonebookCall& call);
  Bytes Apply(int caller, const PhonebookCall& call, double now);

  RpcSession& session_;
  const int order_procedure_;
  const int procedure_;
  const double start_;

  std::mutex mutex_;
  GroupDirectory directory_;
  std::map<std::pair<int, int>, std::uint64_t> last_backlog_;
};

}  // namespace copse::internal
