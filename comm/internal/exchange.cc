#include "copse/comm/internal/exchange.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "copse/base/error.h"
#include "copse/comm/internal/mailbox.h"

namespace copse::internal {
namespace {

// The index algorithm of Bruck et al., "Efficient Algorithms for All-to-All
// Communications in Multiport Message-Passing Systems" (1997). A record moves
// by each power of two in its distance. Word of every rank reaches every other,
// so `flag` ends up set on all if it was set on any.
Bytes Disseminate(Mailbox& mailbox, Bytes records, int words, bool& flag,
                  const Collective& collective) {
  const int rank = mailbox.membership().rank;
  const int size = mailbox.membership().size;
  const auto step = mailbox.NextStep(collective);
  for (int span = 1; span < size; span *= 2) {
    const std::span all = View<std::int64_t>(records);
    Bytes leaving;
    Extend(leaving, records.size());
    std::int64_t* const first_leaving = View<std::int64_t>(leaving).data();
    std::int64_t* next_leaving = first_leaving;
    std::int64_t* next_staying = all.data();
    for (std::size_t at = 0; at < all.size(); at += words) {
      const std::int64_t distance =
          all[at] - rank + (all[at] < rank ? size : 0);
      std::int64_t*& next =
          (distance & span) != 0 ? next_leaving : next_staying;
      for (int word = 0; word < words; ++word) *next++ = all[at + word];
    }
    leaving.resize((next_leaving - first_leaving) * sizeof(std::int64_t));
    records.resize(records.size() - leaving.size());
    Append(leaving, flag);
    mailbox.Send((rank + span) % size, step, std::move(leaving));

    Bytes arrived = mailbox.Receive((rank + size - span) % size, step,
                                    collective.operation);
    flag = PopTrailer<bool>(arrived) || flag;
    AppendArray(records, arrived.data(), arrived.size());
  }
  return records;
}

// `flag` is as above.
std::vector<Message> ExchangeDirectly(Mailbox& mailbox,
                                      std::map<int, Bytes> outgoing, bool& flag,
                                      const Collective& collective) {
  const auto step = mailbox.NextStep(collective);
  Bytes notices;
  // Each rank begins with the next, so that they do not all send to one.
  for (auto next = outgoing.upper_bound(mailbox.membership().rank);
       !outgoing.empty(); next = outgoing.erase(next)) {
    if (next == outgoing.end()) next = outgoing.begin();
    Append<std::int64_t>(notices, next->first);
    mailbox.Send(next->first, step, std::move(next->second));
  }
  notices = Disseminate(mailbox, std::move(notices), 1, flag, collective);
  return mailbox.ReceiveAll(
      static_cast<int>(View<std::int64_t>(notices).size()), step,
      collective.operation);
}

// A bundle is a series of messages, each after one of these.
struct BundleEntry {
  std::int32_t source;
  std::int32_t destination;
  std::uint64_t bytes;
};

void AddToBundle(int source, int destination, std::span<const std::byte> bytes,
                 Bytes& bundle) {
  Append(bundle, BundleEntry{source, destination, bytes.size()});
  AppendArray(bundle, bytes.data(), bytes.size());
}

template <class Visit>
void ForEachInBundle(const Bytes& bundle, Visit visit) {
  for (Reader reader(bundle); !reader.empty();) {
    const auto entry = reader.Read<BundleEntry>();
    visit(entry.source, entry.destination, reader.Take(entry.bytes));
  }
}

std::vector<Message> ExchangeWithRelays(Mailbox& mailbox,
                                        std::map<int, Bytes> outgoing,
                                        int most_direct_ranks, bool& flag,
                                        const Collective& collective) {
  const int rank = mailbox.membership().rank;
  const RelayRoute route(mailbox.membership().size, most_direct_ranks);
  const bool uses_relays = std::ssize(outgoing) > most_direct_ranks;
  if (uses_relays) {
    for (auto& [destination, bytes] : std::exchange(outgoing, {})) {
      AddToBundle(rank, destination, std::exchange(bytes, {}),
                  outgoing[route.NextHop(rank, destination)]);
    }
  }
  for (auto& [destination, bytes] : outgoing) Append(bytes, uses_relays);

  std::vector<Message> received;
  std::map<int, Bytes> relayed;
  for (Message& message :
       ExchangeDirectly(mailbox, std::move(outgoing), flag, collective)) {
    if (!PopTrailer<bool>(message.bytes)) {
      received.push_back(std::move(message));
      continue;
    }
    ForEachInBundle(std::exchange(message.bytes, {}),
                    [&](int source, int destination, auto bytes) {
                      AddToBundle(source, destination, bytes,
                                  relayed[destination]);
                    });
  }
  for (Message& message :
       ExchangeDirectly(mailbox, std::move(relayed), flag, collective)) {
    ForEachInBundle(
        std::exchange(message.bytes, {}),
        [&](int source, int /*destination*/, auto bytes) {
          received.push_back({source, message.tag, PackArray(bytes)});
        });
  }
  std::ranges::sort(received, {}, &Message::source);
  return received;
}

}  // namespace

Bytes RouteRecords(Mailbox& mailbox, Bytes records, int words,
                   const Collective& collective) {
  const Runtime::Call call(mailbox.runtime());
  bool unused = false;
  return Disseminate(mailbox, std::move(records), words, unused, collective);
}

std::vector<Message> ExchangeBytes(Mailbox& mailbox,
                                   std::map<int, Bytes>&& outgoing,
                                   const Collective& collective,
                                   int most_direct_ranks) {
  const Runtime::Call call(mailbox.runtime());
  const int size = mailbox.membership().size;
  bool names_no_rank = std::erase_if(outgoing, [&](const auto& entry) {
                         return entry.first < 0 || entry.first >= size;
                       }) > 0;
  std::vector<Message> received =
      size <= most_direct_ranks
          ? ExchangeDirectly(mailbox, std::move(outgoing), names_no_rank,
                             collective)
          : ExchangeWithRelays(mailbox, std::move(outgoing), most_direct_ranks,
                               names_no_rank, collective);
  if (!names_no_rank) return received;
  throw InputError(
      fmt::format("an exchange names a rank that is not among the {}", size));
}

}  // namespace copse::internal
