#include "copse/comm/internal/rank_state.h"

#include <fmt/core.h>

#include <cstdio>
#include <utility>

#include "copse/comm/internal/byte_collectives.h"

namespace copse::internal {

RankState::RankState(std::unique_ptr<Transport> transport,
                     const ContextOptions& options)
    : runtime(std::move(transport), TimeoutInForce(options.timeout_seconds)),
      mailbox(runtime),
      rpc(runtime),
      host(MeasureHostShare(*this)),
      workers(options.threads > 0 ? options.threads : host.threads) {}

RankState::~RankState() {
  if (!runtime.Connected()) return;
  const Runtime::Call call(runtime);
  SettleChannels();
  runtime.SayFarewell();
  if (const std::string left = mailbox.DescribeUnreceived(true);
      !left.empty()) {
    fmt::print(stderr,
               "copse: warning: rank {} ends with messages unreceived: {}\n",
               runtime.rank(), left);
  }
}

std::string RankState::SettleChannels() {
  const auto add = [](Bytes& lower, const Bytes& upper) {
    View<std::int64_t>(lower)[0] += View<std::int64_t>(upper)[0];
  };
  // No rank sends once it is here, so a sum of 0 is final.
  while (View<std::int64_t>(AllReduceBytes(*this, Pack(mailbox.balance()), add,
                                           "the check for messages left"))[0] !=
         0) {
  }
  return mailbox.DescribeUnreceived(false);
}

}  // namespace copse::internal
