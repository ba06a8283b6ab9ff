#include "copse/comm/internal/mailbox.h"

#include <fmt/format.h>

#include <utility>

#include "copse/base/internal/clock.h"

namespace copse::internal {
namespace {

constexpr double kAnnounceAfterSeconds = 0.1;

}  // namespace

Mailbox::Step Mailbox::NextStep(const Collective& collective) {
  const Step step(++steps_, 0, office_.collective_tag());
  if (membership_.size > 1) {
    announces_waits_ = collective.announces_waits;
    office_.BeginStep(membership_, step,
                      {runtime_.rank(), collective.signature, collective.place,
                       runtime_.is_unwinding()});
  }
  return step;
}

bool Mailbox::SkipsAllReduce() {
  if (runtime_.size() > 1) return false;
  const Runtime::Call call(runtime_);
  steps_.fetch_add(2, std::memory_order_relaxed);
  return true;
}

std::uint64_t Mailbox::NextStream() {
  office_.WithBox(membership_.job,
                  [&](Box& box) { box.open_streams.insert(++streams_); });
  return streams_;
}

void Mailbox::CloseStream(std::uint64_t stream) {
  office_.WithBox(membership_.job,
                  [&](Box& box) { box.open_streams.erase(stream); });
}

bool Mailbox::Holds(int source, const Step& step) const {
  return office_.WithBox(membership_.job, [&](const Box& box) {
    const auto found = box.by_step.find(step);
    return found != box.by_step.end() && found->second.contains(source);
  });
}

void Mailbox::Await(int source, const Step& step, std::string_view operation) {
  bool announces = step.stream == 0 && announces_waits_;
  const double announce_at = Now() + kAnnounceAfterSeconds;
  runtime_.Wait(
      {operation, membership_.InRuntime(source), static_cast<int>(step.tag)},
      [&] {
        if (Holds(source, step)) return true;
        if (announces && Now() > announce_at) {
          announces = false;
          office_.Announce(membership_.job, membership_.InRuntime(source),
                           step);
        }
        RunTask();
        return false;
      });
}

Bytes Mailbox::Receive(int source, const Step& step,
                       std::string_view operation) {
  Await(source, step, operation);
  return office_.WithBox(membership_.job, [&](Box& box) {
    Bytes bytes = std::move(box.by_step[step].extract(source).mapped());
    if (box.by_step[step].empty()) box.by_step.erase(step);
    return bytes;
  });
}

std::vector<Message> Mailbox::ReceiveAll(int count, const Step& step,
                                         std::string_view operation) {
  const auto tag = static_cast<int>(step.tag);
  runtime_.Wait({operation, -1, tag}, [&] {
    return office_.WithBox(membership_.job, [&](Box& box) {
      return std::ssize(box.by_step[step]) == count;
    });
  });
  auto all = office_.WithBox(
      membership_.job, [&](Box& box) { return box.by_step.extract(step); });
  std::vector<Message> messages;
  for (auto& [source, bytes] : all.mapped())
    messages.push_back({source, tag, std::move(bytes)});
  return messages;
}

void Mailbox::Meanwhile(const std::function<void()>& task,
                        const std::function<void()>& operation) {
  if (!task) return operation();
  task_ = &task;
  try {
    operation();
  } catch (...) {
    task_error_ = std::current_exception();
  }
  task_ = nullptr;
  if (task_error_) std::rethrow_exception(std::exchange(task_error_, nullptr));
}

void Mailbox::RunTask() {
  if (task_ == nullptr) return;
  runtime_.RunWhileWaiting([&] {
    try {
      (*task_)();
    } catch (...) {
      task_error_ = std::current_exception();
      task_ = nullptr;
    }
  });
}

std::int64_t Mailbox::balance() const {
  return office_.WithBox(membership_.job,
                         [](const Box& box) { return box.balance; });
}

}  // namespace copse::internal
