#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "copse/comm/internal/call_log.h"
#include "copse/comm/internal/membership.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {

// Both ends agree on a message's step, so messages may arrive in any order. One
// rank sends another at most one message a step.
struct MailStep {
  MailStep() = default;
  MailStep(std::uint64_t number, std::uint64_t stream, std::int64_t tag)
      : stream(stream), number(number), tag(tag) {}
  auto operator<=>(const MailStep&) const = default;

  std::uint64_t stream = 0;  // 0 for collectives. Unlike a tag, never reused.
  std::uint64_t number = 0;
  std::int64_t tag = 0;
};

// Holds the messages of collectives and channels until they are asked for, in a
// box for each context on the runtime. Thread-safe.
class PostOffice {
 public:
  struct Box {
    std::map<MailStep, std::map<int, Bytes>> by_step;
    std::set<std::uint64_t> open_streams = {0};
    // Messages that no collective waits for: those sent from here, less those
    // that have come here.
    std::int64_t balance = 0;
    CallLog calls;
  };

  explicit PostOffice(Runtime& runtime);

  int collective_tag() const { return collective_tag_; }

  void Send(const Membership& membership, int destination, const MailStep& step,
            Bytes bytes);

  // Notes the collective call that this rank makes at a step. Here or when a
  // message comes, a different call on another rank ends the job.
  void BeginStep(const Membership& membership, const MailStep& step,
                 CallRecord call);

  // Tells a rank of the runtime which call this rank made at the step. Ranks
  // that wait for each other in different calls would otherwise send nothing.
  void Announce(std::uint64_t job, int destination, const MailStep& step);

  // Returns use(the job's box), with no other thread at it.
  template <class Use>
  auto WithBox(std::uint64_t job, Use use) {
    const std::lock_guard lock(mutex_);
    return use(boxes_[job]);
  }
  void RemoveBox(std::uint64_t job);
  std::size_t boxes() const;

  // Of one job or of all; empty if there are none. Collectives' are left out
  // unless asked for, since those of the next one may have come early.
  std::string DescribeUnreceived(std::optional<std::uint64_t> job,
                                 bool with_collectives) const;

 private:
  void Deliver(Message message);
  void AppendCall(std::uint64_t job, const MailStep& step, Bytes& message);
  void OnMismatch(std::uint64_t job, const MailStep& step,
                  const Mismatch& mismatch);

  Runtime& runtime_;
  const int collective_tag_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Box> boxes_;
};

}  // namespace copse::internal
