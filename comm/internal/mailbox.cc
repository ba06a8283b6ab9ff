#include "copse/comm/internal/mailbox.h"

#include <fmt/core.h>

#include <utility>

namespace copse::internal {

Mailbox::Mailbox(Runtime& runtime)
    : runtime_(runtime), tag_(runtime.tags().Reserve("collective")) {
  runtime.describe_unreceived = [this] { return DescribeUnreceived(true); };
  runtime.ListenToOtherTags([this](Message message) {
    const auto step = PopTrailer<Step>(message.bytes);
    const std::lock_guard lock(mutex_);
    by_step_[step][message.source] = std::move(message.bytes);
    if (step.stream > 0) --balance_;
  });
}

std::uint64_t Mailbox::NextStream() {
  const std::lock_guard lock(mutex_);
  return *open_streams_.insert(++streams_).first;
}

void Mailbox::CloseStream(std::uint64_t stream) {
  const std::lock_guard lock(mutex_);
  open_streams_.erase(stream);
}

void Mailbox::Send(int destination, const Step& step, Bytes bytes) {
  if (step.stream > 0) {
    const std::lock_guard lock(mutex_);
    ++balance_;
  }
  Append(bytes, step);
  runtime_.Send(destination, static_cast<int>(step.tag), std::move(bytes));
}

bool Mailbox::Holds(int source, const Step& step) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_step_.find(step);
  return found != by_step_.end() && found->second.contains(source);
}

void Mailbox::Await(int source, const Step& step, std::string_view operation) {
  runtime_.Wait({operation, source, static_cast<int>(step.tag)}, [&] {
    if (Holds(source, step)) return true;
    RunTask();
    return false;
  });
}

Bytes Mailbox::Receive(int source, const Step& step,
                       std::string_view operation) {
  Await(source, step, operation);
  const std::lock_guard lock(mutex_);
  Bytes bytes = std::move(by_step_[step].extract(source).mapped());
  if (by_step_[step].empty()) by_step_.erase(step);
  return bytes;
}

std::vector<Message> Mailbox::ReceiveAll(int count, const Step& step,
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

void Mailbox::Meanwhile(const std::function<void()>& task,
                        const std::function<void()>& operation) {
  task_ = task ? &task : nullptr;
  try {
    operation();
  } catch (...) {
    task_error_ = std::current_exception();
  }
  task_ = nullptr;
  if (task_error_) std::rethrow_exception(std::exchange(task_error_, nullptr));
}

// A long task keeps its rank busy in the eyes of the watchdog.
void Mailbox::RunTask() {
  if (task_ == nullptr) return;
  runtime_.CountWorkingThreads(1);
  try {
    (*task_)();
  } catch (...) {
    task_error_ = std::current_exception();
    task_ = nullptr;
  }
  runtime_.CountWorkingThreads(-1);
}

std::int64_t Mailbox::balance() const {
  const std::lock_guard lock(mutex_);
  return balance_;
}

std::string Mailbox::DescribeUnreceived(bool with_collectives) const {
  constexpr std::size_t kMostNamed = 5;
  const std::lock_guard lock(mutex_);
  std::map<std::pair<std::string, int>, int> counts;
  for (const auto& [step, by_source] : by_step_) {
    if (step.stream == 0 && !with_collectives) continue;
    const std::string tag =
        open_streams_.contains(step.stream)
            ? runtime_.tags().Describe(static_cast<int>(step.tag))
            : fmt::format("tag {}, which is not reserved now", step.tag);
    for (const auto& [source, bytes] : by_source) ++counts[{tag, source}];
  }
  std::string text;
  std::size_t named = 0;
  for (const auto& [from, count] : counts) {
    if (named++ == kMostNamed) return text + ", and more";
    text += fmt::format("{}{} from rank {} on {}", text.empty() ? "" : ", ",
                        count, from.second, from.first);
  }
  return text;
}

}  // namespace copse::internal
