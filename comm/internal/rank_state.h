#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>

#include "copse/comm/context.h"
#include "copse/comm/internal/host.h"
#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/rpc.h"
#include "copse/comm/internal/runtime.h"
#include "copse/comm/internal/workers.h"

namespace copse::internal {

// All that stands behind a `Context`. Making and destroying it are collective.
struct RankState {
  RankState(std::unique_ptr<Transport> transport,
            const ContextOptions& options);
  ~RankState();

  // Collective. Waits for the channels' messages that are on their way, and
  // describes those that this rank has not received. Empty if there are none.
  std::string SettleChannels();

  PassId NextPass() { return {.pass = ++passes}; }

  // The context's one T, made on first use: where higher layers keep what
  // outlasts a call.
  template <class T>
  T& Attached() {
    std::shared_ptr<void>& slot = attachments[typeid(T)];
    if (!slot) slot = std::make_shared<T>();
    return *static_cast<T*>(slot.get());
  }

  Runtime runtime;
  Mailbox mailbox;
  Rpc rpc;
  HostShare host;
  Workers workers;
  std::int64_t passes = 0;
  std::map<std::type_index, std::shared_ptr<void>> attachments;
};

}  // namespace copse::internal
