#include "copse/comm/channel.h"

#include <fmt/format.h>

#include <utility>

#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/runtime.h"

namespace copse {

Channel::Channel(const Context& context, const std::string& name)
    : context_(context),
      tag_(context.runtime().tags().Reserve(name)),
      stream_(context.mailbox().NextStream()) {}

Channel::~Channel() {
  context_.mailbox().CloseStream(stream_);
  context_.runtime().tags().Release(tag_);
}

void Channel::CheckRank(int rank) const {
  if (rank >= 0 && rank < context_.size()) return;
  throw InputError(
      fmt::format("there is no rank {} among {}", rank, context_.size()));
}

void Channel::SendBytes(int destination, internal::Bytes bytes) {
  CheckRank(destination);
  const internal::Runtime::Call call(context_.runtime());
  context_.mailbox().Send(destination, {sent_[destination]++, stream_, tag_},
                          std::move(bytes));
}

internal::Bytes Channel::ReceiveBytes(int source,
                                      const WhileWaiting& meanwhile) {
  CheckRank(source);
  const internal::Runtime::Call call(context_.runtime());
  const internal::Mailbox::Step step(received_[source], stream_, tag_);
  // If `meanwhile` throws, the message stays for the next call.
  context_.mailbox().Meanwhile(
      meanwhile, [&] { context_.mailbox().Await(source, step, "a receive"); });
  ++received_[source];
  return context_.mailbox().Receive(source, step, "a receive");
}

}  // namespace copse
