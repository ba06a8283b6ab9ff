#pragma once

#include <functional>

#include "copse/base/internal/bytes.h"
#include "copse/comm/internal/collective.h"

// Collectives on untyped messages. They are built on point-to-point messages,
// so that a wait knows the rank that it is for, and any transport serves.
namespace copse::internal {

class Mailbox;

// Folds into `lower`, the value of some ranks, that of the ranks next above.
using Combine = std::function<void(Bytes& lower, const Bytes& upper)>;

// The result is on rank 0. The order of folding depends on the size alone.
Bytes ReduceBytes(Mailbox& mailbox, Bytes mine, const Combine& combine,
                  const Collective& collective);

Bytes BroadcastBytes(Mailbox& mailbox, Bytes bytes, int root,
                     const Collective& collective);

Bytes AllReduceBytes(Mailbox& mailbox, Bytes mine, const Combine& combine,
                     const Collective& collective);

void Concatenate(Bytes& lower, const Bytes& upper);

// Keeps the value of the lowest rank whose value is not empty.
void KeepFirst(Bytes& lower, const Bytes& upper);

}  // namespace copse::internal
