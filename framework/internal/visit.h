#pragma once

#include <optional>

#include "copse/comm/internal/rpc.h"
#include "copse/framework/internal/pass.h"

namespace copse::internal {

// A guest's stay in a pass of another context, as a thief that owns no points.
class Visit {
 public:
  // Rebuilds the rule, calls `Run`, and returns what the grains found beside
  // their rows.
  using RuleRunner = Bytes (*)(Visit& visit, Reader& rule);

  // Before `main`. All ranks run one program, and so give the same numbers.
  static int Enrol(RuleRunner runner);

  // All that a guest needs of the pass.
  static Bytes Invitation(const Pass& pass, PassId id,
                          const RunOptions& options);
  // Hands the findings of a farewell to the pass. Throws what the guest threw.
  static void TakeLeave(const Pass& pass, const Bytes& farewell);

  // Takes grains until none is left, or for about so many seconds. Adds to
  // `statistics`, and returns the farewell.
  static Bytes Pay(const Context& guest, const Bytes& invitation,
                   double seconds, Statistics& statistics);

  const KdTree& queries() const { return queries_; }
  const KdTree& references() const { return references_; }
  bool in_tree_order() const { return terms_.destination.in_tree_order; }
  void Run(PairOrder order, Pass::MakeTask make_task);

 private:
  struct Terms {
    PassId id;
    Scheduler scheduler;
    std::int64_t cache_bytes;
    Destination destination;
    int runner;
  };

  Visit(const Context& guest, Reader& invitation, double seconds,
        Statistics& statistics);

  const Terms terms_;
  const KdTree queries_;
  const TreeReading query_reading_;
  const KdTree references_;
  const TreeReading reference_reading_;
  const double leave_at_;
  Statistics& statistics_;
};

}  // namespace copse::internal
