#include "copse/comm/internal/rank_state.h"

#include <fmt/core.h>

#include <cstdio>
#include <utility>

#include "copse/comm/internal/byte_collectives.h"

namespace copse::internal {

RankState::RankState(std::unique_ptr<Transport> transport,
                     const ContextOptions& options)
    : runtime(std::move(transport), options.timeout_seconds),
      mailbox(runtime),
      rpc(runtime),
      host(MeasureHostShare(*this)),
      workers(options.threads > 0 ? options.threads : host.threads) {}

RankState::~RankState() {
  if (!runtime.Connected()) return;
  const Runtime::Call call(runtime);
  AllReduceBytes(*this, {}, Concatenate, "shutdown");
  runtime.SayFarewell();
  if (const std::size_t count = mailbox.unreceived(); count > 0) {
    fmt::print(stderr,
               "copse: warning: rank {} ends with {} messages unreceived\n",
               runtime.rank(), count);
  }
}

}  // namespace copse::internal
