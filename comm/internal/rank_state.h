#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <typeindex>

#include "copse/base/internal/workers.h"
#include "copse/comm/context.h"
#include "copse/comm/internal/host_share.h"
#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/rpc.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {

// What a context shares with the parts that are made of it.
struct Endpoint {
  Endpoint(std::unique_ptr<Transport> transport, double timeout_seconds)
      : runtime(std::move(transport), timeout_seconds),
        post_office(runtime),
        rpc(runtime) {}

  Runtime runtime;
  PostOffice post_office;
  Rpc rpc;
};

// The parts of a `Context`, which alone uses this. Making and destroying it are
// collective, except for a helper.
struct RankState {
  RankState(std::unique_ptr<Transport> transport,
            const ContextOptions& options);
  // Some of the ranks of `whole`, on its communicator and threads.
  RankState(const std::shared_ptr<RankState>& whole,
            const Membership& membership);
  ~RankState();

  // Collective, and the last call: by the destructor, or when MPI ends first.
  void End();

  // Collective. Waits for the channels' messages that are on their way, and
  // describes those that this rank has not received. Empty if there are none.
  std::string SettleChannels(Collective collective);

  const std::shared_ptr<RankState> whole;
  const std::shared_ptr<Endpoint> endpoint;
  Runtime& runtime = endpoint->runtime;
  Rpc& rpc = endpoint->rpc;
  const Membership membership;
  Mailbox mailbox{runtime, endpoint->post_office, membership};
  HostShare host;
  const std::unique_ptr<Workers> own_workers;
  Workers& workers;
  std::mutex attachments_mutex;
  std::map<std::type_index, std::shared_ptr<void>> attachments;
};

}  // namespace copse::internal
