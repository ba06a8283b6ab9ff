#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "copse/comm/internal/runtime.h"

namespace copse::internal {

// Holds the messages of collectives and channels until they are asked for. Both
// ends agree on a message's step, so messages may arrive in any order; one rank
// sends another at most one message a step. For the thread that calls Copse,
// but for `DescribeUnreceived`.
class Mailbox {
 public:
  struct Step {
    Step() = default;
    Step(std::uint64_t number, std::uint64_t stream, std::int64_t tag)
        : stream(stream), number(number), tag(tag) {}
    auto operator<=>(const Step&) const = default;

    std::uint64_t stream = 0;  // 0 for collectives. Unlike a tag, never reused.
    std::uint64_t number = 0;
    std::int64_t tag = 0;
  };

  explicit Mailbox(Runtime& runtime);

  // Every rank calls these equally often.
  Step NextStep() { return {++steps_, 0, tag_}; }
  std::uint64_t NextStream();
  void CloseStream(std::uint64_t stream);

  void Send(int destination, const Step& step, Bytes bytes);

  // Whether `Receive` would return at once.
  bool Holds(int source, const Step& step) const;
  void Await(int source, const Step& step, std::string_view operation);
  Bytes Receive(int source, const Step& step, std::string_view operation);

  // Waits for `count` messages from any ranks, and gives them by rank.
  std::vector<Message> ReceiveAll(int count, const Step& step,
                                  std::string_view operation);

  // Runs `operation`, and `task` again and again while that waits here. If the
  // task throws, it is not called again, and the error follows the operation.
  void Meanwhile(const std::function<void()>& task,
                 const std::function<void()>& operation);

  // Channels' messages that this rank has sent, less those that have come here.
  std::int64_t balance() const;

  // Empty if there are none. Collectives' are left out unless asked for, since
  // those of the next one may have come early.
  std::string DescribeUnreceived(bool with_collectives) const;

 private:
  void RunTask();

  Runtime& runtime_;
  const int tag_;
  std::uint64_t steps_ = 0;
  std::uint64_t streams_ = 0;
  const std::function<void()>* task_ = nullptr;
  std::exception_ptr task_error_;

  mutable std::mutex mutex_;
  std::map<Step, std::map<int, Bytes>> by_step_;
  std::set<std::uint64_t> open_streams_ = {0};
  std::int64_t balance_ = 0;
};

}  // namespace copse::internal
