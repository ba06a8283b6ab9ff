#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "copse/comm/internal/bytes.h"
#include "copse/comm/internal/transport.h"

// Collectives on untyped messages. They are built on point-to-point messages,
// so that a wait knows the rank that it is for, and any transport serves.
namespace copse::internal {

struct RankState;

// Folds into `lower`, the value of some ranks, that of the ranks next above.
using Combine = std::function<void(Bytes& lower, const Bytes& upper)>;

// The result is on rank 0. The order of folding depends on the size alone.
Bytes ReduceBytes(RankState& state, Bytes mine, const Combine& combine,
                  std::string_view operation);

Bytes BroadcastBytes(RankState& state, Bytes bytes, int root,
                     std::string_view operation);

Bytes AllReduceBytes(RankState& state, Bytes mine, const Combine& combine,
                     std::string_view operation);

void Concatenate(Bytes& lower, const Bytes& upper);

// Sends each rank named its bytes. Returns what came here, ordered by sender.
std::vector<Message> ExchangeBytes(RankState& state,
                                   std::map<int, Bytes>&& outgoing,
                                   std::string_view operation);

}  // namespace copse::internal
