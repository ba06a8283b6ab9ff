#include "copse/scheduler/internal/progress_meter.h"

#include <algorithm>
#include <utility>

#include "copse/base/internal/clock.h"

namespace copse::internal {
namespace {

constexpr double kSecondsBetweenReports = 0.1;

}  // namespace

ProgressMeter::ProgressMeter(RpcSession& session, std::int64_t total,
                             std::function<void(double)> report)
    : session_(session),
      total_(total),
      report_(std::move(report)),
      procedure_(session.Define([this](int child, const Bytes& message) {
        std::atomic<std::int64_t>& known = of_children_[child % 2];
        known = std::max(known.load(), Reader(message).Read<std::int64_t>());
        return Bytes();
      })),
      told_at_(Now()) {}

void ProgressMeter::Add(std::int64_t points) {
  if (!report_) return;
  own_ += points;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const std::int64_t done = own_ + of_children_[0] + of_children_[1];
  if (done == told_ || Now() - told_at_ < kSecondsBetweenReports) return;
  told_ = done;
  told_at_ = Now();
  const int rank = session_.membership().rank;
  if (rank == 0) {
    // The end of the pass reports 1.
    if (done < total_)
      report_(static_cast<double>(done) / static_cast<double>(total_));
  } else {
    session_.Call((rank - 1) / 2, procedure_, Pack(done));
  }
}

}  // namespace copse::internal
