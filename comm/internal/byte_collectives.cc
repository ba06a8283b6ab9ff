#include "copse/comm/internal/byte_collectives.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "copse/base/error.h"
#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/membership.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {

Bytes ReduceBytes(Mailbox& mailbox, Bytes mine, const Combine& combine,
                  const Collective& collective) {
  const Runtime::Call call(mailbox.runtime());
  const int rank = mailbox.membership().rank;
  const int size = mailbox.membership().size;
  const auto step = mailbox.NextStep(collective);
  for (int span = 1; span < size; span *= 2) {
    if ((rank & span) != 0) {
      mailbox.Send(rank - span, step, std::move(mine));
      return {};
    }
    if (rank + span < size) {
      combine(mine, mailbox.Receive(rank + span, step, collective.operation));
    }
  }
  return mine;
}

Bytes BroadcastBytes(Mailbox& mailbox, Bytes bytes, int root,
                     const Collective& collective) {
  const Runtime::Call call(mailbox.runtime());
  const int size = mailbox.membership().size;
  if (root < 0 || root >= size) {
    throw InputError(fmt::format("there is no rank {} among {}", root, size));
  }
  const int place = (mailbox.membership().rank - root + size) % size;
  const auto step = mailbox.NextStep(collective);
  int span = static_cast<int>(std::bit_ceil(static_cast<unsigned>(size)));
  if (place > 0) {
    span = place & -place;
    bytes = mailbox.Receive((place - span + root) % size, step,
                            collective.operation);
  }
  for (span /= 2; span > 0; span /= 2) {
    if (place + span < size) {
      mailbox.Send((place + span + root) % size, step, PackArray(bytes));
    }
  }
  return bytes;
}

Bytes AllReduceBytes(Mailbox& mailbox, Bytes mine, const Combine& combine,
                     const Collective& collective) {
  if (mailbox.SkipsAllReduce()) return mine;
  const Runtime::Call call(mailbox.runtime());
  return BroadcastBytes(
      mailbox, ReduceBytes(mailbox, std::move(mine), combine, collective), 0,
      collective);
}

void Concatenate(Bytes& lower, const Bytes& upper) {
  AppendArray(lower, upper.data(), upper.size());
}

void KeepFirst(Bytes& lower, const Bytes& upper) {
  if (lower.empty()) lower = upper;
}

}  // namespace copse::internal
