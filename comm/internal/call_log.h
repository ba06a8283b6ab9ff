#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "copse/base/internal/bytes.h"

namespace copse::internal {

// The collective call that one rank made at some step.
struct CallRecord {
  void AppendTo(Bytes& message) const;
  static CallRecord PopFrom(Bytes& message, int rank);

  int rank = 0;
  std::string signature;
  std::string place;
  bool is_unwinding = false;  // A destructor made it, during an exception.
};

struct Mismatch {
  std::string Describe() const;

  CallRecord mine;
  CallRecord theirs;
};

// Compares this rank's collective calls with those that other ranks' messages
// speak of, step by step, whichever of the two is known first.
class CallLog {
 public:
  // Steps count up from 1.
  std::optional<Mismatch> Begin(std::uint64_t step, CallRecord mine);
  std::optional<Mismatch> Hear(std::uint64_t step, CallRecord theirs);

  // This rank's call at a step that it has begun. Null if that is long past.
  const CallRecord* Find(std::uint64_t step) const;

 private:
  std::uint64_t latest_step_ = 0;
  std::deque<CallRecord> recent_;  // The latest first.
  std::multimap<std::uint64_t, CallRecord> early_;
};

}  // namespace copse::internal
