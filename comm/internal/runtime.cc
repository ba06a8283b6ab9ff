#include "copse/comm/internal/runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "copse/base/error.h"
#include "copse/base/internal/clock.h"
#include "copse/base/internal/serial_time.h"

namespace copse::internal {
namespace {

// An abort that hangs, as over a cut link, is cut short after this long.
constexpr double kAbortSeconds = 2;

// Seconds between the polls of a busy rank, by its workers and by its service
// thread.
constexpr double kWorkerPollInterval = 25e-6;
constexpr double kServiceInterval = 1e-3;
// To wake the service thread takes a core from a worker. So its sleeps grow to
// this while it finds that other threads do the polling.
constexpr double kLongestServiceInterval = 8e-3;

constexpr double kFirstWarning = 60;

// For a rank that has departed to print its exception.
constexpr double kLastWordsSeconds = 1;

// All ranks may depart at once. Among more than these, each tells only those
// that can wait for it in a collective, which are a power of two away.
constexpr int kMostRanksToldOfDeparture = 256;

// A message that no rank waits for mostly goes at once. One that has not gone
// after this long is left to MPI, and to later calls.
constexpr double kUnawaitedSendSeconds = 0.05;

constexpr const char* kDeparted =
    "the context cannot be used, since an exception has taken a rank out of "
    "step with the others";

// Messages may still be on their way to and from it, so it must outlive them.
void KeepForGood(std::unique_ptr<Transport> transport) {
  static std::mutex mutex;
  static auto& kept = *new std::vector<std::unique_ptr<Transport>>;
  const std::lock_guard lock(mutex);
  kept.push_back(std::move(transport));
}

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
  departure_tag_ = Listen("departure", [this](const Message& message) {
    NoteDeparture(message.source,
                  fmt::format("after an exception, rank {} has left Copse",
                              message.source));
  });
  Wait({"start-up"}, [&] { return Connected(); });
  if (size_ > 1 && transport_->allows_service_thread())
    service_ = std::thread(&Runtime::Serve, this);
}

Runtime::~Runtime() {
  {
    const std::lock_guard lock(service_mutex_);
    stopping_ = true;
  }
  service_wakeup_.notify_one();
  if (service_.joinable()) service_.join();
  if (has_departed_) KeepForGood(std::move(transport_));
}

Runtime::OwnCode::OwnCode(Runtime& runtime) : runtime_(runtime) {
  if (runtime_.size_ == 1 || runtime_.transport_->is_shareable()) return;
  depth_ = runtime_.call_depth_.exchange(1);
  runtime_.Leave();
}

Runtime::OwnCode::~OwnCode() {
  if (depth_ == 0) return;
  if (!runtime_.has_departed_) runtime_.Enter();
  runtime_.call_depth_ = depth_;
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

void Runtime::Send(int destination, int tag, Bytes bytes, Receipt receipt) {
  if (destination == rank_) {
    HandlerOf(tag)({rank_, tag, std::move(bytes)});
    return;
  }
  Append(bytes, tracer_.Time());
  {
    const std::lock_guard lock(queue_mutex_);
    traffic_ = traffic_ + Traffic{1, std::ssize(bytes)};
    queue_.push_back({destination, tag, std::move(bytes), receipt});
  }
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) SendQueued();
}

Traffic Runtime::traffic() const {
  const std::lock_guard lock(queue_mutex_);
  return traffic_;
}

// With `mutex_` held.
void Runtime::SendQueued() {
  std::unique_lock lock(queue_mutex_);
  std::vector<Outgoing> queued = std::exchange(queue_, {});
  lock.unlock();
  for (auto& [destination, tag, bytes, receipt] : queued)
    transport_->Send(destination, tag, std::move(bytes), receipt);
}

void Runtime::Wait(const Awaited& awaited, const std::function<bool()>& done) {
  if (done()) return;
  const NotSerial waiting;
  std::unique_lock lock(waits_mutex_);
  const auto entry = waits_.insert(waits_.end(), awaited);
  lock.unlock();
  --working_;

  const double start = Now();
  double heard_at = start;
  double warn_after = std::min(kFirstWarning, timeout_ / 2);
  bool departs = false;
  while (true) {
    const bool heard = Progress();
    if (done()) break;
    const double now = Now();
    departs = has_departed_ || now > stop_waiting_at_ ||
              (is_ending_ && now > other_departed_at_);
    if (departs) break;
    if (now > std::max<double>(start, other_departed_at_) + kLastWordsSeconds) {
      AbortIfDeparted(awaited.rank, now);
    }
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
  lock.unlock();
  if (may_be_silent_ && may_be_silent_.exchange(false)) {
    const std::lock_guard watchdog_lock(mutex_);
    watchdog_.ForbidSilence();
  }
  if (!departs) return;
  Depart();
  throw Error(kDeparted);
}

void Runtime::RunWhileWaiting(const std::function<void()>& task) {
  // The service thread is then kept away from MPI, and sends no heartbeats.
  std::unique_lock exclusion(service_mutex_, std::defer_lock);
  if (!transport_->is_shareable()) {
    exclusion.lock();
    const std::lock_guard lock(mutex_);
    SendQueued();
    if (const auto beat = watchdog_.AllowSilence()) SendBeat(*beat);
    may_be_silent_ = true;
  }
  task_began_at_ = Now();
  task();
  task_began_at_ = kNever;
}

void Runtime::Depart() {
  if (size_ == 1 || has_departed_) return;
  StopServing();
  has_departed_ = true;
  for (int distance = 1; distance < size_; ++distance) {
    if (size_ > kMostRanksToldOfDeparture &&
        !std::has_single_bit<unsigned>(distance) &&
        !std::has_single_bit<unsigned>(size_ - distance)) {
      continue;
    }
    Send((rank_ + distance) % size_, departure_tag_, {}, Receipt::kUnawaited);
  }
  // Not a `Wait`, whose handlers may refer to what the exception has destroyed.
  const std::lock_guard lock(mutex_);
  SendQueued();
  std::vector<Message> dropped;
  for (const double end = Now() + kLastWordsSeconds / 4;
       transport_->unfinished_sends(Receipt::kUnawaited) > 0 && Now() < end;) {
    transport_->Poll(dropped);
  }
}

void Runtime::StopWaitingAfter(double seconds) {
  stop_waiting_at_ = Now() + seconds;
}

void Runtime::NoteDeparture(int rank, const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (departures_.try_emplace(rank, reason).second) other_departed_at_ = Now();
}

// A wait for any rank may be for one that has departed.
void Runtime::AbortIfDeparted(int rank, double now) {
  const std::lock_guard lock(mutex_);
  // Another thread may have noted a departure since the caller looked, and with
  // it delivered the very message that is awaited.
  if (now <= other_departed_at_ + kLastWordsSeconds) return;
  const auto found = rank < 0 ? departures_.begin() : departures_.find(rank);
  if (found == departures_.end()) return;
  Abort(fmt::format("{}. This rank {}", found->second, DescribeState()));
}

void Runtime::CallFromDestructor(const std::function<void()>& step) {
  if (has_departed_ || !Connected()) return;
  is_unwinding_ = std::uncaught_exceptions() > exceptions_at_start_;
  try {
    const Call call(*this);
    step();
  } catch (const Error&) {
    if (!has_departed_) throw;
  }
  is_unwinding_ = false;
}

void Runtime::Poll() {
  if (size_ > 1 && Now() - polled_at_ > kWorkerPollInterval) Progress();
}

void Runtime::StopHeartbeats() {
  if (size_ == 1) return;
  {
    const std::lock_guard lock(mutex_);
    SendBeat(watchdog_.LastBeat());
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
  if (has_departed_) throw Error(kDeparted);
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
  if (size_ == 1) {
    // Several threads may be in calls.
    if (--call_depth_ == 0) --working_;
    return;
  }
  if (call_depth_ > 1) {
    --call_depth_;
    return;
  }
  try {
    Flush(Receipt::kAwaited, kNever);
    StopServing();
    Flush(Receipt::kUnawaited, is_ending_ ? kNever : kUnawaitedSendSeconds);
  } catch (const Error&) {
    // This rank has departed, and its next call will say so.
  }
  --working_;
  --call_depth_;
}

void Runtime::Flush(Receipt receipt, double seconds) {
  if (size_ == 1 || has_departed_) return;
  const double end = Now() + seconds;
  Wait({"the sending of its last messages"}, [&] {
    const std::lock_guard lock(mutex_);
    SendQueued();
    return (transport_->unfinished_sends(receipt) == 0 || Now() > end) &&
           transport_->unfinished_sends(Receipt::kAwaited) == 0;
  });
}

void Runtime::StopServing() {
  const std::scoped_lock lock(service_mutex_, mutex_);
  serving_ = false;
  if (std::exchange(watching_, false)) SendBeat(watchdog_.Leave());
}

void Runtime::Serve() {
  std::unique_lock lock(service_mutex_);
  double interval = kServiceInterval;
  while (!stopping_) {
    if (!serving_) {
      service_wakeup_.wait(lock);
      continue;
    }
    const bool is_needed = Now() - polled_at_ > kServiceInterval / 2;
    if (is_needed) Progress();
    interval = is_needed ? kServiceInterval
                         : std::min(2 * interval, kLongestServiceInterval);
    lock.unlock();
    Sleep(interval);
    lock.lock();
  }
}

bool Runtime::Progress() {
  std::vector<Message> arrived;
  try {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || call_depth_ == 0 || has_departed_) return false;
    transport_->Poll(arrived);
    SendQueued();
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
  // A task that returns sooner than this lets its wait see any message before
  // the timeout is over. To count it as work would hide a deadlock.
  const bool busy = working_ > 0 || now - task_began_at_ > timeout_ / 2;
  if (const auto beat = watchdog_.Tick(now, busy, progress_count_)) {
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
  transport_->Send((rank_ + 1) % size_, heartbeat_tag_, Pack(beat),
                   Receipt::kUnawaited);
}

std::string Runtime::Describe(const Awaited& awaited) const {
  std::string text = fmt::format("in {}", awaited.operation);
  if (awaited.rank >= 0) text += fmt::format(" for rank {}", awaited.rank);
  if (awaited.tag >= 0) text += ", on " + tags_.Describe(awaited.tag);
  return text;
}

std::string Runtime::DescribeState() {
  const std::lock_guard lock(waits_mutex_);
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
                     text, transport_->unfinished_sends(Receipt::kAwaited),
                     unreceived.empty() ? "none" : unreceived);
}

const Runtime::Handler& Runtime::HandlerOf(int tag) const {
  const auto own = handlers_.find(tag);
  return own == handlers_.end() ? other_handler_ : own->second;
}

}  // namespace copse::internal
