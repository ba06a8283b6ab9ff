#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "copse/comm/internal/relay_route.h"
#include "copse/experiments/internal/network_model.h"

// What the collectives of comm/ cost, from the messages that they send.

namespace copse::internal {

// The seconds of the slowest rank, and what all ranks send.
struct Cost {
  Cost operator+(const Cost& other) const {
    return {seconds + other.seconds, messages + other.messages,
            bytes + other.bytes};
  }
  Cost& operator+=(const Cost& other) { return *this = *this + other; }
  Cost operator*(double times) const {
    return {seconds * times, messages * times, bytes * times};
  }

  double seconds = 0;
  double messages = 0;
  double bytes = 0;
};

struct CollectiveModel {
  // A message of a collective names its step and its call.
  static constexpr double kEnvelopeBytes = 100;

  int levels() const { return static_cast<int>(std::bit_width(ranks - 1U)); }

  // Up or down the tree of the ranks, with so many bytes in each message.
  Cost Step(double bytes = 0) const {
    return {levels() * (costs.Hop(bytes) + costs.Copying(bytes)), ranks - 1.0,
            (ranks - 1) * (bytes + kEnvelopeBytes)};
  }
  Cost AllReduce(double bytes = 0) const { return Step(bytes) * 2; }

  // Of so many bytes from all ranks together. On the way up they double at each
  // level.
  Cost AllGather(double bytes) const {
    return Step() + Step(bytes) +
           Cost{costs.Wire(bytes) + costs.Copying(3 * bytes), 0,
                bytes * levels() / 2};
  }

  // Each rank starts with `bytes` of records, and half of them move at each
  // level. They are for so many ranks, which at the last levels hold them all.
  Cost RouteRecords(double bytes, double receivers) const {
    Cost cost{0, 1.0 * ranks * levels(),
              ranks * levels() * (bytes / 2 + kEnvelopeBytes)};
    for (int level = 0; level < levels(); ++level) {
      const double held =
          bytes * std::max(1.0, std::ldexp(2 / receivers, level));
      cost.seconds += costs.Hop(held / 2) + costs.Copying(2.5 * held);
    }
    return cost;
  }

  // Each rank sends `bytes` in all to so many others. MPI copies them at each
  // end.
  Cost Exchange(double bytes, double peers) const {
    const Cost direct =
        Cost{costs.Hop(bytes) + costs.Copying(2 * bytes) +
                 2 * peers * NetworkModel::kMessageSeconds,
             ranks * peers, ranks * (bytes + peers * kEnvelopeBytes)} +
        RouteRecords(8 * (peers + 1), ranks);
    // Among many ranks there is always a second round, for the relays.
    return ranks > kMostDirectRanks ? direct + RouteRecords(0, ranks) : direct;
  }

  // Each rank has `bytes`, which are for any ranks alike, itself included.
  Cost ExchangeWithAll(double bytes) const {
    const RelayRoute route(ranks, kMostDirectRanks);
    const double far = bytes * (1 - 1.0 / route.peers());
    const Cost hop = Exchange(far, route.peers() - 1);
    if (!route.has_relays()) return hop;
    // A rank bundles, rebundles and unbundles a piece for each of the others.
    return hop * 2 + Cost{3 * (costs.Copying(bytes) +
                               ranks * NetworkModel::kPieceSeconds)};
  }

  int ranks;
  const NetworkModel& costs;
};

}  // namespace copse::internal
