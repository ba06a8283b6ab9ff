#pragma once

#include <memory>

#include "copse/base/internal/tracer.h"
#include "copse/comm/internal/runtime.h"
#include "copse/trees/internal/local_build.h"
#include "copse/trees/internal/tree_data.h"

// The steps that building a tree shares with moving its points.

namespace copse::internal {

// Spans the making of a tree, for traces and for the context's BuildTally.
class BuildSpan {
 public:
  explicit BuildSpan(const Context& context);
  void Finish(const TreeData& tree) const;

 private:
  const Runtime::Call call_;
  const TraceSpan span_;
  const double start_;
  const double serial_start_;
  const Traffic traffic_;
  const std::uint64_t steps_;
};

// Its pages leave the cache when it is destroyed.
std::shared_ptr<TreeData> NewTreeData(const Context& context);

// Throws InputError if a rank may not hold so many.
void CheckPointsOfRank(int rank, std::int64_t points);

// Collective. Throws InputError unless there is memory to send so many points
// and to make this rank's share of the tree, with `cargo` words of columns.
void RequireMemoryToBuild(const TreeData& tree, std::int64_t sent, int cargo);

// Collective. Makes the nodes of a tree that has its geometry and its shares.
void Assemble(Domain domain, TreeData& tree,
              const AfterBucket& after_bucket = {});

// Collective. The same from embedded points, which may lie on any ranks.
void BuildFromRows(const Rows& rows, TreeData& tree);

}  // namespace copse::internal
