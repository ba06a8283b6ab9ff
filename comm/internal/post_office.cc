#include "copse/comm/internal/post_office.h"

#include <fmt/format.h>

namespace copse::internal {
namespace {

struct Envelope {
  MailStep step;
  std::uint64_t job;
  std::int64_t source;
};

}  // namespace

PostOffice::PostOffice(Runtime& runtime)
    : runtime_(runtime), collective_tag_(runtime.tags().Reserve("collective")) {
  runtime.describe_unreceived = [this] { return DescribeUnreceived({}, true); };
  runtime.ListenToOtherTags([this](Message message) {
    const auto envelope = PopTrailer<Envelope>(message.bytes);
    WithBox(envelope.job, [&](Box& box) {
      box.by_step[envelope.step][static_cast<int>(envelope.source)] =
          std::move(message.bytes);
      if (envelope.step.stream > 0) --box.balance;
    });
  });
}

void PostOffice::Send(const Roster& roster, int destination,
                      const MailStep& step, Bytes bytes) {
  if (step.stream > 0) WithBox(roster.job, [](Box& box) { ++box.balance; });
  Append(bytes, Envelope{step, roster.job, roster.rank});
  runtime_.Send(roster.InRuntime(destination), static_cast<int>(step.tag),
                std::move(bytes));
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
