#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "copse/comm/internal/collective.h"
#include "copse/comm/internal/post_office.h"

namespace copse::internal {

// One context's sending of, and waiting for, messages that go by steps. For the
// thread that calls Copse. With one rank, several threads may take steps.
class Mailbox {
 public:
  using Step = MailStep;

  Mailbox(Runtime& runtime, PostOffice& office, const Membership& membership)
      : runtime_(runtime), office_(office), membership_(membership) {}
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() { office_.RemoveBox(membership_.job); }

  Runtime& runtime() const { return runtime_; }
  const Membership& membership() const { return membership_; }

  // Every rank calls these equally often.
  std::int64_t NextPass() { return ++passes_; }
  Step NextStep(const Collective& collective);
  // Whether a fold has nothing to do, as the job has no other rank. Its steps
  // are then counted, for the simulator.
  bool SkipsAllReduce();
  std::uint64_t NextStream();
  void CloseStream(std::uint64_t stream);

  std::int64_t passes() const { return passes_; }
  std::uint64_t steps() const { return steps_; }

  void Send(int destination, const Step& step, Bytes bytes) {
    office_.Send(membership_, destination, step, std::move(bytes));
  }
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

  // See `PostOffice` for these two.
  std::int64_t balance() const;
  std::string DescribeUnreceived(bool with_collectives) const {
    return office_.DescribeUnreceived(membership_.job, with_collectives);
  }

 private:
  using Box = PostOffice::Box;

  void RunTask();

  Runtime& runtime_;
  PostOffice& office_;
  const Membership membership_;
  std::int64_t passes_ = 0;
  std::atomic<std::uint64_t> steps_ = 0;
  std::uint64_t streams_ = 0;
  bool announces_waits_ = true;
  const std::function<void()>* task_ = nullptr;
  std::exception_ptr task_error_;
};

}  // namespace copse::internal
