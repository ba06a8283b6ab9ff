#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "copse/base/internal/clock.h"

namespace copse::internal {

struct TraceEvent {
  const char* category;
  std::string name;
  double start = 0;  // Seconds since the trace began.
  double end = 0;
  int thread = 0;  // 0 is the one that began it.
  std::vector<std::pair<const char*, double>> details{};
  std::vector<std::pair<const char*, std::string_view>> names{};  // Literals.
};

// Records what a rank's threads do, on a clock that all ranks share.
//
// Each message carries its sender's time, and a receiver whose clock is behind
// that sets it forward. So no effect shows before its cause. Thread-safe.
class Tracer {
 public:
  static constexpr std::size_t kMostEvents = 1'000'000;

  bool is_on() const { return on_.load(std::memory_order_relaxed); }
  double Time() const { return is_on() ? Now() + shift_ : 0; }

  // `zero` is the value of `Now` at which the shared clock reads 0.
  void Start(double zero);
  // Returns the first kMostEvents.
  std::vector<TraceEvent> Stop();

  void Hear(double senders_time);
  void Record(TraceEvent event);

 private:
  std::atomic<bool> on_ = false;
  std::atomic<double> shift_ = 0;
  std::mutex mutex_;
  std::map<std::thread::id, int> threads_;
  std::vector<TraceEvent> events_;
};

// Records its own lifetime, if the tracer is on.
class TraceSpan {
 public:
  TraceSpan(Tracer& tracer, const char* category, std::string_view name)
      : tracer_(tracer) {
    if (tracer.is_on()) event_ = {category, std::string(name), tracer.Time()};
  }
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  ~TraceSpan() {
    if (event_) tracer_.Record(std::move(*event_));
  }

  TraceSpan& Note(const char* key, double value) {
    if (event_) event_->details.emplace_back(key, value);
    return *this;
  }

  void NoteName(const char* key, std::string_view literal) {
    if (event_) event_->names.emplace_back(key, literal);
  }

 private:
  Tracer& tracer_;
  std::optional<TraceEvent> event_;
};

}  // namespace copse::internal
