#include "copse/comm/internal/mailbox.h"

namespace copse::internal {

Mailbox::Mailbox(Runtime& runtime)
    : runtime_(runtime),
      tag_(runtime.Listen("collective", [this](Message message) {
        const auto step = PopTrailer<std::uint64_t>(message.bytes);
        const std::lock_guard lock(mutex_);
        by_step_[step][message.source] = std::move(message.bytes);
      })) {}

void Mailbox::Send(int destination, std::uint64_t step, Bytes bytes) {
  Append(bytes, step);
  runtime_.Send(destination, tag_, std::move(bytes));
}

bool Mailbox::Holds(int source, std::uint64_t step) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_step_.find(step);
  return found != by_step_.end() && found->second.contains(source);
}

Bytes Mailbox::Receive(int source, std::uint64_t step,
                       std::string_view operation) {
  runtime_.Wait({operation, source, tag_}, [&] { return Holds(source, step); });
  const std::lock_guard lock(mutex_);
  Bytes bytes = std::move(by_step_[step].extract(source).mapped());
  if (by_step_[step].empty()) by_step_.erase(step);
  return bytes;
}

std::vector<Message> Mailbox::ReceiveAll(int count, std::uint64_t step,
                                         std::string_view operation) {
  runtime_.Wait({operation, -1, tag_}, [&] {
    const std::lock_guard lock(mutex_);
    return std::ssize(by_step_[step]) == count;
  });
  const std::lock_guard lock(mutex_);
  std::vector<Message> messages;
  for (auto& [source, bytes] : by_step_[step]) {
    messages.push_back({source, tag_, std::move(bytes)});
  }
  by_step_.erase(step);
  return messages;
}

std::size_t Mailbox::unreceived() const {
  const std::lock_guard lock(mutex_);
  std::size_t count = 0;
  for (const auto& [step, by_source] : by_step_) count += by_source.size();
  return count;
}

}  // namespace copse::internal
