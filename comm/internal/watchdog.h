#pragma once

#include <cstdint>
#include <optional>

namespace copse::internal {

// What a rank tells the next one in the ring of ranks.
struct Heartbeat {
  std::int64_t number = 0;  // From 1; a higher one outdates a lower.
  // How many ranks in a row, ending with the sender, have waited for the whole
  // timeout with no progress.
  std::int32_t stalled = 0;
  bool in_copse = false;  // Otherwise in its own program, where it is silent.
  bool last = false;
};

// That of the variable COPSE_TIMEOUT, if it is set, or else the one asked for.
// One too short for heartbeats to keep up with is lengthened.
double TimeoutInForce(double asked_for);

// Judges from heartbeats whether a run is dead. Has no clock and sends nothing:
// the caller gives it the time, in seconds, and carries the beats.
class Watchdog {
 public:
  enum class Finding { kHealthy, kNeighbourSilent, kAllStalled };

  // A timeout of 0 finds every run healthy.
  Watchdog(int ranks, double timeout) : ranks_(ranks), timeout_(timeout) {}

  // This rank's passing into and out of Copse. Each gives a beat to send.
  Heartbeat Enter(double now);
  Heartbeat Leave();
  Heartbeat LastBeat();

  // A paused rank seems to be in its own program, and finds all healthy.
  // `Enter` then starts its clocks again.
  void set_paused(bool paused) { paused_ = paused; }

  // Such a rank seems to be in its own program too, but still counts stalls.
  // Returns the beat that says so, if this is news.
  std::optional<Heartbeat> AllowSilence();
  void ForbidSilence() { may_be_silent_ = false; }

  void Hear(const Heartbeat& beat, double now);

  // Called often while in Copse. `progress` is any count that rises when this
  // rank gets something done. Gives a beat when one is due.
  std::optional<Heartbeat> Tick(double now, bool busy, std::int64_t progress);

  // As of the last tick.
  Finding finding() const;

  // Whether every beat that the neighbour will ever send has come.
  bool heard_all() const { return latest_.last && heard_ == latest_.number; }

 private:
  Heartbeat Beat(bool in_copse);

  int ranks_;
  double timeout_;
  std::int64_t sent_ = 0;
  std::int64_t heard_ = 0;
  Heartbeat latest_;
  std::int64_t progress_ = 0;
  int stalled_ = 0;
  bool ended_ = false;
  bool paused_ = false;
  bool may_be_silent_ = false;
  double ticked_at_ = 0;
  double sent_at_ = 0;
  double heard_at_ = 0;
  double moved_at_ = 0;
};

}  // namespace copse::internal
