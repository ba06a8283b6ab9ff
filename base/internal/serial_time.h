#pragma once

#include "copse/base/internal/clock.h"

// A thread's serial time is what it spends outside parallel loops and waits.
// More threads do not shorten it.

namespace copse::internal {

// Spans a parallel loop or a wait, on the thread that began it. They may nest.
class NotSerial {
 public:
  NotSerial() {
    if (depth_++ == 0) seconds_ -= Now();
  }
  NotSerial(const NotSerial&) = delete;
  NotSerial& operator=(const NotSerial&) = delete;
  ~NotSerial() {
    if (--depth_ == 0) seconds_ += Now();
  }

  // A clock that stands still during this thread's spans. Its zero is
  // arbitrary.
  static double SerialClock() { return (depth_ == 0 ? Now() : 0) - seconds_; }

 private:
  static inline thread_local int depth_ = 0;
  static inline thread_local double seconds_ = 0;
};

}  // namespace copse::internal
