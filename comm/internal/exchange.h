#pragma once

#include <map>
#include <vector>

#include "copse/base/internal/bytes.h"
#include "copse/comm/internal/collective.h"
#include "copse/comm/internal/relay_route.h"
#include "copse/comm/internal/transport.h"

// Collectives in which each rank sends to ranks of its own choice. Their cost
// grows with what is sent, and only with the logarithm of the ranks.

namespace copse::internal {

class Mailbox;

// For many small records, each of `words` 8-byte words. The first word is the
// rank that the record is for. Each rank sends one message for each doubling of
// the ranks, and passes others' records on. Returns those for this rank, in an
// order that depends only on what was sent.
Bytes RouteRecords(Mailbox& mailbox, Bytes records, int words,
                   const Collective& collective);

// For bulk data. Sends each rank named its bytes, without copying them. Returns
// what came here, ordered by sender. Only a rank that names more than
// `most_direct_ranks` sends by way of relays.
std::vector<Message> ExchangeBytes(Mailbox& mailbox,
                                   std::map<int, Bytes>&& outgoing,
                                   const Collective& collective,
                                   int most_direct_ranks = kMostDirectRanks);

}  // namespace copse::internal
