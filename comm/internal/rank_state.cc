#include "copse/comm/internal/rank_state.h"

#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "copse/comm/internal/byte_collectives.h"

namespace copse::internal {
namespace {

// How long a rank that an exception takes to the end of its context waits for
// the others. They come at once if they have the exception too.
constexpr double kUnwindingWaitSeconds = 1;

}  // namespace

RankState::RankState(std::unique_ptr<Transport> transport,
                     const ContextOptions& options)
    : endpoint(std::make_shared<Endpoint>(
          std::move(transport), TimeoutInForce(options.timeout_seconds))),
      membership{.rank = runtime.rank(), .size = runtime.size()},
      host(MeasureHostShare(mailbox)),
      own_workers(std::make_unique<Workers>(
          options.threads > 0 ? options.threads : host.threads)),
      workers(*own_workers) {
  runtime.transport().BeforeLayerEnds([this] {
    if (!runtime.is_in_call()) End();
  });
}

RankState::RankState(const std::shared_ptr<RankState>& whole,
                     const Membership& membership)
    : whole(whole),
      endpoint(whole->endpoint),
      membership(membership),
      host(whole->host),
      workers(whole->workers) {}

RankState::~RankState() {
  if (!whole) runtime.transport().BeforeLayerEnds({});
  if (!membership.is_helper()) End();
}

void RankState::End() {
  runtime.CallFromDestructor([&] {
    if (!whole) {
      runtime.BeginToEnd();
      if (runtime.is_unwinding())
        runtime.StopWaitingAfter(kUnwindingWaitSeconds);
    }
    SettleChannels("the end of its context");
    rpc.ForgetJob(membership.job);
    if (!whole) runtime.StopHeartbeats();
    const std::string left = mailbox.DescribeUnreceived(true);
    if (left.empty()) return;
    fmt::print(stderr,
               "copse: warning: rank {} ends with messages unreceived: {}\n",
               runtime.rank(), left);
  });
}

std::string RankState::SettleChannels(Collective collective) {
  const auto add = [](Bytes& lower, const Bytes& upper) {
    View<std::int64_t>(lower)[0] += View<std::int64_t>(upper)[0];
  };
  // No rank sends once it is here, so a sum of 0 is final.
  collective.announces_waits = false;
  while (View<std::int64_t>(AllReduceBytes(mailbox, Pack(mailbox.balance()),
                                           add, collective))[0] != 0) {
  }
  return mailbox.DescribeUnreceived(false);
}

}  // namespace copse::internal
