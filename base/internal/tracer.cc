#include "copse/base/internal/tracer.h"

namespace copse::internal {

void Tracer::Start(double zero) {
  const std::lock_guard lock(mutex_);
  threads_ = {{std::this_thread::get_id(), 0}};
  shift_ = -std::min(zero, Now());
  on_ = true;
}

std::vector<TraceEvent> Tracer::Stop() {
  const std::lock_guard lock(mutex_);
  on_ = false;
  return std::exchange(events_, {});
}

void Tracer::Hear(double senders_time) {
  if (!is_on()) return;
  const std::lock_guard lock(mutex_);
  shift_ = std::max(shift_.load(), senders_time - Now());
}

void Tracer::Record(TraceEvent event) {
  const std::lock_guard lock(mutex_);
  if (!on_ || events_.size() == kMostEvents) return;
  event.end = Time();
  event.thread =
      threads_.try_emplace(std::this_thread::get_id(), threads_.size())
          .first->second;
  events_.push_back(std::move(event));
}

}  // namespace copse::internal
