#pragma once

#include "copse/experiments/scaling.h"

namespace copse::internal {

// What messages cost in virtual time.
struct NetworkModel {
  // Of a processor, at each end.
  static constexpr double kMessageSeconds = 1e-6;
  // To route a row of results and put it in its place, beyond the copying. From
  // a profile of two ranks.
  static constexpr double kRowSeconds = 60e-9;
  // To make, bundle or unbundle one small message of an exchange.
  static constexpr double kPieceSeconds = 150e-9;
  // A busy rank looks for requests only between node pairs.
  static constexpr double kAnswerDelaySeconds = 20e-6;

  double Wire(double bytes) const { return bytes / network.bytes_per_second; }
  double Copying(double bytes) const { return bytes * seconds_per_copied_byte; }
  double Hop(double bytes = 0) const {
    return network.latency_seconds + 2 * kMessageSeconds + Wire(bytes);
  }

  Network network{};
  double seconds_per_copied_byte = 0;
  // To deal a row to the outboxes, from a thread's buffer and in a relay.
  double dealt_row_seconds = 0;
  double relayed_row_seconds = 0;
};

}  // namespace copse::internal
