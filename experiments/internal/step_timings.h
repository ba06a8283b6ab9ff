#pragma once

#include "copse/comm/context.h"
#include "copse/comm/internal/relay_route.h"

// Steps that one rank has no need of, so that no profile holds them. They are
// timed here on made-up points, on a context of one rank and one thread.

namespace copse::internal {

// Of memory that is not in the processor's caches.
double MeasureSecondsPerCopiedByte();

// For one round of the search for splits, which makes so many levels.
struct RoundSeconds {
  double all;
  double serial;
};
RoundSeconds MeasureSearchRound(const Context& alone, double points,
                                int dimensions, int levels);

// To take a point down so many levels of splits, and pack it for its node.
double MeasureSecondsPerSortedPoint(const Context& alone, int dimensions,
                                    int levels);

// For `Outboxes::Deal` on the first of so many ranks. The rows are for any of
// the first `receivers`, and come in batches of this size.
double MeasureSecondsPerDealtRow(int ranks, int receivers, double row_bytes,
                                 std::size_t batch_bytes);

}  // namespace copse::internal
