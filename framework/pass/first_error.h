#pragma once

#include <exception>
#include <mutex>

#include "copse/comm/collectives.h"

namespace copse::internal {

// Holds back an exception from a user's code until the ranks have finished the
// messages that they owe each other. Thread-safe.
class FirstError {
 public:
  // Returns whether the step went well.
  template <class Step>
  bool Try(Step step) {
    try {
      step();
      return true;
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!error_) error_ = std::current_exception();
      return false;
    }
  }

  void Throw() const {
    if (error_) std::rethrow_exception(error_);
  }

  // Collective.
  void ThrowOnAllRanks(const Context& context) const {
    Together(context, [&] { Throw(); });
  }

 private:
  std::mutex mutex_;
  std::exception_ptr error_;
};

}  // namespace copse::internal
