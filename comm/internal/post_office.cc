#include "copse/comm/internal/post_office.h"

#include <fmt/format.h>

namespace copse::internal {
namespace {

struct Envelope {
  MailStep step;
  std::uint64_t job;
  std::int64_t source;  // Among the context's ranks.
};

// As a source, marks a message that only says which call its sender is in.
constexpr std::int64_t kCallOnly = -1;

}  // namespace

PostOffice::PostOffice(Runtime& runtime)
    : runtime_(runtime), collective_tag_(runtime.tags().Reserve("collective")) {
  runtime.describe_unreceived = [this] { return DescribeUnreceived({}, true); };
  runtime.ListenToOtherTags(
      [this](Message message) { Deliver(std::move(message)); });
}

void PostOffice::Send(const Membership& membership, int destination,
                      const MailStep& step, Bytes bytes) {
  if (step.stream > 0) {
    WithBox(membership.job, [](Box& box) { ++box.balance; });
  } else {
    AppendCall(membership.job, step, bytes);
  }
  Append(bytes, Envelope{step, membership.job, membership.rank});
  runtime_.Send(membership.InRuntime(destination), static_cast<int>(step.tag),
                std::move(bytes));
}

void PostOffice::BeginStep(const Membership& membership, const MailStep& step,
                           CallRecord call) {
  const auto mismatch = WithBox(membership.job, [&](Box& box) {
    auto found = box.calls.Begin(step.number, std::move(call));
    if (found) box.by_step.erase(step);
    return found;
  });
  if (mismatch) OnMismatch(membership.job, step, *mismatch);
}

void PostOffice::Announce(std::uint64_t job, int destination,
                          const MailStep& step) {
  WithBox(job, [](Box& box) { ++box.balance; });
  Bytes bytes;
  AppendCall(job, step, bytes);
  Append(bytes, Envelope{step, job, kCallOnly});
  runtime_.Send(destination, collective_tag_, std::move(bytes),
                Receipt::kUnawaited);
}

// A clique's reduction may send long after its start, and then names no call.
void PostOffice::AppendCall(std::uint64_t job, const MailStep& step,
                            Bytes& message) {
  WithBox(job, [&](const Box& box) {
    const CallRecord* call = box.calls.Find(step.number);
    if (call != nullptr) call->AppendTo(message);
    Append(message, call != nullptr);
  });
}

void PostOffice::Deliver(Message message) {
  const auto envelope = PopTrailer<Envelope>(message.bytes);
  const MailStep& step = envelope.step;
  const auto mismatch = WithBox(envelope.job, [&](Box& box) {
    std::optional<Mismatch> found;
    if (step.stream == 0 && PopTrailer<bool>(message.bytes)) {
      found = box.calls.Hear(
          step.number, CallRecord::PopFrom(message.bytes, message.source));
    }
    if (step.stream > 0 || envelope.source == kCallOnly) --box.balance;
    if (!found && envelope.source != kCallOnly) {
      box.by_step[step][static_cast<int>(envelope.source)] =
          std::move(message.bytes);
    }
    return found;
  });
  if (mismatch) OnMismatch(envelope.job, step, *mismatch);
}

// Where an exception is the cause, the program gets the time to print it.
void PostOffice::OnMismatch(std::uint64_t job, const MailStep& step,
                            const Mismatch& mismatch) {
  if (mismatch.mine.is_unwinding) {
    runtime_.StopWaitingAfter(0);
  } else if (mismatch.theirs.is_unwinding) {
    runtime_.NoteDeparture(mismatch.theirs.rank, mismatch.Describe());
    Announce(job, mismatch.theirs.rank, step);
  } else {
    runtime_.Abort(mismatch.Describe());
  }
}

void PostOffice::RemoveBox(std::uint64_t job) {
  const std::lock_guard lock(mutex_);
  boxes_.erase(job);
}

std::size_t PostOffice::boxes() const {
  const std::lock_guard lock(mutex_);
  return boxes_.size();
}

std::string PostOffice::DescribeUnreceived(std::optional<std::uint64_t> job,
                                           bool with_collectives) const {
  constexpr std::size_t kMostNamed = 5;
  const std::lock_guard lock(mutex_);
  std::map<std::pair<std::string, int>, int> counts;
  for (const auto& [owner, box] : boxes_) {
    if (job && job != owner) continue;
    for (const auto& [step, by_source] : box.by_step) {
      if (step.stream == 0 && !with_collectives) continue;
      const std::string tag =
          box.open_streams.contains(step.stream)
              ? runtime_.tags().Describe(static_cast<int>(step.tag))
              : fmt::format("tag {}, which is not reserved now", step.tag);
      for (const auto& [source, bytes] : by_source) ++counts[{tag, source}];
    }
  }
  std::string text;
  std::size_t named = 0;
  for (const auto& [from, count] : counts) {
    if (named++ == kMostNamed) return text + ", and more";
    text += fmt::format("{}{} from rank {} on {}", text.empty() ? "" : ", ",
                        count, from.second, from.first);
  }
  return text;
}

}  // namespace copse::internal
