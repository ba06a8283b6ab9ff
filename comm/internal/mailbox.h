#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "copse/comm/internal/runtime.h"

namespace copse::internal {

// Holds the messages of collectives until they are asked for. A step is a
// number on which all ranks agree, so messages may arrive in any order; one
// rank sends another at most one message a step.
class Mailbox {
 public:
  explicit Mailbox(Runtime& runtime);

  // Every rank calls this equally often, from the thread that calls Copse.
  std::uint64_t NextStep() { return ++step_; }

  void Send(int destination, std::uint64_t step, Bytes bytes);
  // Whether `Receive` would return at once.
  bool Holds(int source, std::uint64_t step) const;
  Bytes Receive(int source, std::uint64_t step, std::string_view operation);

  // Waits for `count` messages from any ranks, and gives them by rank.
  std::vector<Message> ReceiveAll(int count, std::uint64_t step,
                                  std::string_view operation);

  std::size_t unreceived() const;

 private:
  Runtime& runtime_;
  const int tag_;
  std::uint64_t step_ = 0;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::map<int, Bytes>> by_step_;
};

}  // namespace copse::internal
