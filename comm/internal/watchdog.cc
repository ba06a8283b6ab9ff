#include "copse/comm/internal/watchdog.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "copse/base/error.h"

namespace copse::internal {
namespace {

constexpr double kBeatsPerTimeout = 8;
constexpr double kLongestPause = 1;
constexpr double kLeastTimeout = 0.5;

}  // namespace

double TimeoutInForce(double asked_for) {
  double seconds = asked_for;
  if (const char* text = std::getenv("COPSE_TIMEOUT");
      text != nullptr && *text != 0) {
    char* end = nullptr;
    seconds = std::strtod(text, &end);
    if (*end != 0 || !(seconds >= 0)) {
      throw InputError(
          "COPSE_TIMEOUT must be a number of seconds, or 0 for never");
    }
  }
  return seconds > 0 ? std::max(seconds, kLeastTimeout) : 0;
}

Heartbeat Watchdog::Enter(double now) {
  stalled_ = 0;
  ticked_at_ = sent_at_ = heard_at_ = moved_at_ = now;
  return Beat(true);
}

Heartbeat Watchdog::Leave() {
  stalled_ = 0;
  return Beat(false);
}

Heartbeat Watchdog::LastBeat() {
  ended_ = true;
  return Leave();
}

std::optional<Heartbeat> Watchdog::AllowSilence() {
  if (std::exchange(may_be_silent_, true)) return std::nullopt;
  return Beat(true);
}

void Watchdog::Hear(const Heartbeat& beat, double now) {
  ++heard_;
  heard_at_ = now;
  if (beat.number > latest_.number) latest_ = beat;
}

std::optional<Heartbeat> Watchdog::Tick(double now, bool busy,
                                        std::int64_t progress) {
  if (timeout_ == 0 || paused_) return std::nullopt;
  // A rank that was itself held up, as when a whole job is suspended, has not
  // been listening, and gives the others their full time again.
  if (now - ticked_at_ > timeout_ / 2) heard_at_ = moved_at_ = now;
  ticked_at_ = now;
  if (busy || progress != progress_) moved_at_ = now;
  progress_ = progress;

  const int stalled = now - moved_at_ > timeout_ ? latest_.stalled + 1 : 0;
  const bool due =
      stalled != stalled_ ||
      now - sent_at_ > std::min(kLongestPause, timeout_ / kBeatsPerTimeout);
  stalled_ = stalled;
  if (!due || ended_) return std::nullopt;
  sent_at_ = now;
  return Beat(true);
}

Watchdog::Finding Watchdog::finding() const {
  if (paused_) return Finding::kHealthy;
  if (timeout_ > 0 && latest_.in_copse && ticked_at_ - heard_at_ > timeout_) {
    return Finding::kNeighbourSilent;
  }
  return stalled_ >= ranks_ ? Finding::kAllStalled : Finding::kHealthy;
}

Heartbeat Watchdog::Beat(bool in_copse) {
  return {++sent_, stalled_, in_copse && !paused_ && !may_be_silent_, ended_};
}

}  // namespace copse::internal
