#include "copse/comm/internal/runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "copse/comm/error.h"
#include "copse/comm/internal/clock.h"

namespace copse::internal {
namespace {

// An abort that hangs, as over a cut link, is cut short after this long.
constexpr double kAbortSeconds = 2;

// Seconds between the polls of a busy rank, by its workers and by its service
// thread.
constexpr double kWorkerPollInterval = 25e-6;
constexpr double kServiceInterval = 1e-3;

constexpr double kFirstWarning = 60;

void Sleep(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

// A short wait keeps its core for the sake of latency. A longer one gives it to
// ranks that may share it.
void BackOff(double quiet_seconds) {
  if (quiet_seconds < 1e-3) {
    std::this_thread::yield();
  } else {
    Sleep(std::min(quiet_seconds / 32, kServiceInterval));
  }
}

}  // namespace

Runtime::Runtime(std::unique_ptr<Transport> transport, double timeout_seconds)
    : rank_(transport->rank()),
      size_(transport->size()),
      timeout_(timeout_seconds),
      tags_(kFirstFreeTag, transport->max_tag()),
      heartbeat_tag_(tags_.Reserve("heartbeat")),
      transport_(std::move(transport)),
      watchdog_(size_, timeout_seconds) {
  Wait({"start-up"}, [&] { return Connected(); });
  if (size_ > 1) service_ = std::thread(&Runtime::Serve, this);
}

Runtime::~Runtime() {
  {
    const std::lock_guard lock(service_mutex_);
    stopping_ = true;
  }
  service_wakeup_.notify_one();
  if (service_.joinable()) service_.join();
}

bool Runtime::Connected() {
  const std::lock_guard lock(mutex_);
  return transport_->Connected();
}

int Runtime::Listen(const std::string& tag_name, Handler handler) {
  const int tag = tags_.Reserve(tag_name);
  handlers_[tag] = std::move(handler);
  return tag;
}

void Runtime::Send(int destination, int tag, Bytes bytes) {
  if (destination == rank_) {
    HandlerOf(tag)({rank_, tag, std::move(bytes)});
    return;
  }
  Append(bytes, tracer_.Time());
  const std::lock_guard lock(mutex_);
  transport_->Send(destination, tag, std::move(bytes));
}

void Runtime::Wait(const Awaited& awaited, const std::function<bool()>& done) {
  if (done()) return;
  std::unique_lock lock(mutex_);
  const auto entry = waits_.insert(waits_.end(), awaited);
  lock.unlock();
  --working_;

  const double start = Now();
  double heard_at = start;
  double warn_after = std::min(kFirstWarning, timeout_ / 2);
  while (true) {
    const bool heard = Progress();
    if (done()) break;
    const double now = Now();
    if (timeout_ > 0 && now - start > warn_after) {
      if (pauses_ == 0 && !awaited.may_be_long) {
        fmt::print(stderr, "copse: warning: rank {} has waited {:.3g} s {}\n",
                   rank_, warn_after, Describe(awaited));
      }
      warn_after *= 2;
    }
    if (heard) {
      heard_at = now;
    } else {
      BackOff(now - heard_at);
    }
  }

  ++working_;
  ++progress_count_;
  lock.lock();
  waits_.erase(entry);
}

void Runtime::Poll() {
  if (size_ > 1 && Now() - polled_at_ > kWorkerPollInterval) Progress();
}

void Runtime::SayFarewell() {
  if (size_ == 1) return;
  {
    const std::lock_guard lock(mutex_);
    SendBeat(watchdog_.Farewell());
  }
  Wait({"shutdown", (rank_ + size_ - 1) % size_, heartbeat_tag_}, [&] {
    const std::lock_guard lock(mutex_);
    return watchdog_.heard_all();
  });
  const std::lock_guard lock(mutex_);
  watching_ = false;
}

void Runtime::CountPauses(int change) {
  const std::lock_guard lock(mutex_);
  pauses_ += change;
  watchdog_.set_paused(pauses_ > 0);
  // At once: whoever pauses may be about to stop in a debugger.
  if (watching_) SendBeat(watchdog_.Enter(Now()));
}

std::string Runtime::Status() {
  const std::lock_guard lock(mutex_);
  return fmt::format("rank {} of {} {}", rank_, size_, DescribeState());
}

void Runtime::Abort(const std::string& reason, int status) {
  fmt::print(stderr, "copse: rank {} ends the job: {}\n", rank_, reason);
  std::thread([status] {
    Sleep(kAbortSeconds);
    std::_Exit(status);
  }).detach();
  if (const auto tidy_up = before_abort.load()) tidy_up();
  std::fflush(nullptr);
  transport_->Abort(status);
  std::_Exit(status);
}

void Runtime::Enter() {
  if (call_depth_ == 0 && !Connected()) {
    throw Error("the context cannot be used, since MPI has been finalized");
  }
  if (call_depth_++ > 0) return;
  ++working_;
  if (size_ == 1) return;
  {
    const std::lock_guard lock(mutex_);
    watching_ = true;
    SendBeat(watchdog_.Enter(Now()));
  }
  {
    const std::lock_guard lock(service_mutex_);
    serving_ = true;
  }
  service_wakeup_.notify_one();
}

void Runtime::Leave() {
  if (call_depth_ > 1) {
    --call_depth_;
    return;
  }
  const auto flush = [&] {
    Wait({"the sending of its last messages"}, [&] {
      const std::lock_guard lock(mutex_);
      return transport_->unfinished_sends() == 0;
    });
  };
  flush();
  {
    const std::scoped_lock lock(service_mutex_, mutex_);
    serving_ = false;
    if (std::exchange(watching_, false)) SendBeat(watchdog_.Leave());
  }
  flush();
  --working_;
  --call_depth_;
}

void Runtime::Serve() {
  std::unique_lock lock(service_mutex_);
  while (!stopping_) {
    if (!serving_) {
      service_wakeup_.wait(lock);
      continue;
    }
    if (Now() - polled_at_ > kServiceInterval / 2) Progress();
    lock.unlock();
    Sleep(kServiceInterval);
    lock.lock();
  }
}

bool Runtime::Progress() {
  std::vector<Message> arrived;
  try {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || call_depth_ == 0) return false;
    transport_->Poll(arrived);
    const double now = Now();
    polled_at_ = now;
    std::erase_if(arrived, [&](const Message& message) {
      if (message.tag != heartbeat_tag_) return false;
      watchdog_.Hear(Reader(message.bytes).Read<Heartbeat>(), now);
      return true;
    });
    progress_count_ += std::ssize(arrived);
    if (watching_) Watch(now);
    lock.unlock();
    for (Message& message : arrived) {
      tracer_.Hear(PopTrailer<double>(message.bytes));
      const Handler& handle = HandlerOf(message.tag);
      handle(std::move(message));
    }
  } catch (const std::exception& error) {
    // The sender would wait for ever, and there is no caller to tell.
    Abort(fmt::format("it failed to handle a message: {}", error.what()));
  }
  return !arrived.empty();
}

void Runtime::Watch(double now) {
  if (const auto beat = watchdog_.Tick(now, working_ > 0, progress_count_)) {
    SendBeat(*beat);
  }
  switch (watchdog_.finding()) {
    case Watchdog::Finding::kHealthy:
      break;
    case Watchdog::Finding::kNeighbourSilent:
      Abort(fmt::format("rank {} has been silent for {} s. This rank {}",
                        (rank_ + size_ - 1) % size_, timeout_,
                        DescribeState()));
    case Watchdog::Finding::kAllStalled:
      Abort(fmt::format(
          "all ranks have waited for {} s with no progress. This rank {}",
          timeout_, DescribeState()));
  }
}

void Runtime::SendBeat(const Heartbeat& beat) {
  transport_->Send((rank_ + 1) % size_, heartbeat_tag_, Pack(beat));
}

std::string Runtime::Describe(const Awaited& awaited) const {
  std::string text = fmt::format("in {}", awaited.operation);
  if (awaited.rank >= 0) text += fmt::format(" for rank {}", awaited.rank);
  if (awaited.tag >= 0) text += ", on " + tags_.Describe(awaited.tag);
  return text;
}

std::string Runtime::DescribeState() {
  std::string text = call_depth_ == 0 ? "is in its own program"
                     : waits_.empty() ? "is busy"
                                      : "waits";
  for (const char* joint = " "; const Awaited& awaited : waits_) {
    text += std::exchange(joint, " and ") + Describe(awaited);
  }
  if (const char* now = phase_) text += fmt::format(", while {}", now);
  const std::string unreceived =
      describe_unreceived ? describe_unreceived() : "";
  return fmt::format("{}. Messages pending: {} to send, and to receive {}.",
                     text, transport_->unfinished_sends(),
                     unreceived.empty() ? "none" : unreceived);
}

const Runtime::Handler& Runtime::HandlerOf(int tag) const {
  const auto own = handlers_.find(tag);
  return own == handlers_.end() ? other_handler_ : own->second;
}

}  // namespace copse::internal
