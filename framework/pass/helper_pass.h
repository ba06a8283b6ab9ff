#pragma once

#include <optional>

#include "copse/comm/internal/rpc.h"
#include "copse/framework/pass/pass.h"

namespace copse::internal {

// A helper's part in a pass of another context. It owns no points, and steals
// all the grains that it runs.
class HelperPass {
 public:
  // Rebuilds the rule and calls `Run`. Returns the findings, which are what the
  // grains found beside their rows.
  using RuleRunner = Bytes (*)(HelperPass& pass, Reader& rule);

  // Numbers a runner, before `main`. All ranks run one program, so they give
  // the same numbers.
  static int Register(RuleRunner runner);

  // Gives all that a helper needs to know of the pass.
  static Bytes Describe(const Pass& pass, PassId id, const RunOptions& options);

  // On the helper: takes grains until none is left, or for about so many
  // seconds. Adds to `statistics`, and returns a report of its findings or its
  // failure.
  static Bytes Join(const Context& helper, const Bytes& description,
                    double seconds, Statistics& statistics);

  // Hands a report's findings to the pass, or throws what the helper threw.
  static void AbsorbReport(const Pass& pass, const Bytes& report);

  const KdTree& queries() const { return queries_; }
  const KdTree& references() const { return references_; }
  bool in_tree_order() const { return terms_.in_tree_order; }
  void Run(const Destination& destination, PairOrder order,
           Pass::MakeTask make_task);

 private:
  struct Terms {
    PassId id;
    Scheduler scheduler;
    std::int64_t cache_bytes;
    bool in_tree_order;
    int runner;
  };

  HelperPass(const Context& helper, Reader& description, double seconds,
             Statistics& statistics);

  const Terms terms_;
  const KdTree queries_;
  const PagedTree paged_queries_;
  const KdTree references_;
  const PagedTree paged_references_;
  const double leave_at_;
  Statistics& statistics_;
};

}  // namespace copse::internal
