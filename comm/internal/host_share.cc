#include "copse/comm/internal/host_share.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "copse/base/internal/host.h"
#include "copse/comm/internal/byte_collectives.h"
#include "copse/comm/internal/exchange.h"
#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/membership.h"

namespace copse::internal {
namespace {

struct Placement {
  std::size_t host;
  cpu_set_t affinity;
  int cores;
};

Placement PlacementOfThisRank() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  Placement placement{std::hash<std::string>()(name.data()), {}, CoresOfHost()};
  sched_getaffinity(0, sizeof(cpu_set_t), &placement.affinity);
  return placement;
}

// Each core is divided among the ranks that may run on it.
void ShareOut(const std::map<int, Placement>& host,
              std::map<int, Bytes>& shares) {
  std::vector<int> users(CPU_SETSIZE);
  for (const auto& [rank, placement] : host) {
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &placement.affinity)) ++users[cpu];
    }
  }
  const auto ranks = static_cast<int>(host.size());
  std::map<int, int> threads;
  int all_threads = 0;
  for (const auto& [rank, placement] : host) {
    double share = 1e-6;  // Lifts three thirds to a whole.
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &placement.affinity)) share += 1.0 / users[cpu];
    }
    threads[rank] =
        std::max(1, std::min(static_cast<int>(share), placement.cores / ranks));
    all_threads += threads[rank];
  }
  for (const auto& [rank, placement] : host) {
    shares[rank] =
        Pack(HostShare{ranks, placement.cores, threads[rank], all_threads,
                       CPU_COUNT(&placement.affinity), placement.host});
  }
}

}  // namespace

HostShare MeasureHostShare(Mailbox& mailbox) {
  // The ranks of a host meet at a rank chosen by its name, so that none has to
  // hear from all.
  const Placement mine = PlacementOfThisRank();
  std::map<int, Bytes> outgoing;
  outgoing[static_cast<int>(mine.host % mailbox.membership().size)] =
      Pack(mine);
  std::map<std::size_t, std::map<int, Placement>> hosts;
  for (const Message& message :
       ExchangeBytes(mailbox, std::move(outgoing), "start-up")) {
    const auto placement = Reader(message.bytes).Read<Placement>();
    hosts[placement.host][message.source] = placement;
  }
  std::map<int, Bytes> shares;
  for (const auto& [name, host] : hosts) ShareOut(host, shares);
  const auto answer = ExchangeBytes(mailbox, std::move(shares), "start-up");
  return Reader(answer.front().bytes).Read<HostShare>();
}

}  // namespace copse::internal
