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

std::vector<Message> ExchangeBytes(Mailbox& mailbox,
                                   std::map<int, Bytes>&& outgoing,
                                   const Collective& collective) {
  const Runtime::Call call(mailbox.runtime());
  const auto step = mailbox.NextStep(collective);
  const int size = mailbox.membership().size;
  std::vector<int> senders(size + 1);  // Last, of those that name no rank.
  for (auto& [destination, bytes] : outgoing) {
    const bool exists = destination >= 0 && destination < size;
    senders[exists ? destination : size] = 1;
    if (exists) mailbox.Send(destination, step, std::move(bytes));
  }
  const auto add = [](Bytes& lower, const Bytes& upper) {
    int* sum = View<int>(lower).data();
    for (const int count : View<int>(upper)) *sum++ += count;
  };
  const Bytes counts =
      AllReduceBytes(mailbox, PackArray(senders), add, collective);
  std::vector<Message> received = mailbox.ReceiveAll(
      View<int>(counts)[mailbox.membership().rank], step, collective.operation);
  if (View<int>(counts)[size] > 0) {
    throw InputError(
        fmt::format("an exchange names a rank that is not among the {}", size));
  }
  return received;
}

}  // namespace copse::internal
