#include "copse/trees/internal/assemble.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "copse/base/internal/serial_time.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/mailbox.h"
#include "copse/trees/internal/page_cache.h"
#include "copse/trees/internal/skeleton.h"
#include "copse/trees/internal/split_search.h"

namespace copse::internal {

BuildSpan::BuildSpan(const Context& context)
    : call_(context.runtime()),
      span_(context.runtime().tracer(), "phase", "build"),
      start_(Now()),
      serial_start_(NotSerial::SerialClock()),
      traffic_(context.runtime().traffic()),
      steps_(context.mailbox().steps()) {}

void BuildSpan::Finish(const TreeData& tree) const {
  static std::mutex mutex;  // Threads may build their queries' trees at once.
  const std::lock_guard lock(mutex);
  auto& tally = tree.context.Attached<BuildTally>();
  tally.seconds += Now() - start_;
  tally.serial_seconds += NotSerial::SerialClock() - serial_start_;
  ++tally.trees;
  tally.steps +=
      static_cast<std::int64_t>(tree.context.mailbox().steps() - steps_);
  tally.points += tree.shares.total;
  tally.traffic = tally.traffic + tree.context.runtime().traffic() - traffic_;
}

std::shared_ptr<TreeData> NewTreeData(const Context& context) {
  auto& cache = context.Attached<PageCache>();
  return {new TreeData{.context = context, .epoch = NextEpoch(context)},
          [&cache](const TreeData* tree) {
            cache.ForgetTree(tree->epoch);
            delete tree;
          }};
}

void CheckPointsOfRank(int rank, std::int64_t points) {
  // A rank numbers its nodes, up to two a point, in 32 bits.
  constexpr std::int64_t kMaxPointsPerRank = 1'000'000'000;
  if (points <= kMaxPointsPerRank) return;
  throw InputError(
      fmt::format("rank {} has {} points, over the limit of {}: use more ranks",
                  rank, points, kMaxPointsPerRank));
}

// The most that a rank holds at once is the points that it sends, or those that
// it receives with the tree that is made of them.
void RequireMemoryToBuild(const TreeData& tree, std::int64_t sent, int cargo) {
  const int rank = tree.context.rank();
  const double row_bytes = (tree.dimensions() + 1.0 + cargo) * kWordBytes;
  const double message_bytes = tree.context.size() > 1 ? row_bytes : 0;
  const double node_bytes =
      2.0 * static_cast<double>(NodeBytes(tree.dimensions())) / tree.leaf_size;
  RequireMemory(
      tree.context,
      std::max(message_bytes * static_cast<double>(sent),
               (message_bytes + row_bytes + node_bytes) *
                   static_cast<double>(tree.shares.Count({rank, rank + 1}))),
      "the tree");
}

void Assemble(Domain domain, TreeData& tree, const AfterBucket& after_bucket) {
  tree.owned_offsets = ShareOffsets(tree.context, domain.points.count());
  Together(tree.context, [&] {
    CheckPointsOfRank(tree.context.rank(), domain.points.count());
    LayOutSkeleton(tree);
    BuildOwnSubtree(std::move(domain), tree, after_bucket);
  });
  CompleteSkeleton(tree);
}

void BuildFromRows(const Rows& rows, TreeData& tree) {
  const Context& context = tree.context;
  RequireMemoryToBuild(tree, rows.count, 0);
  const Pieces given(rows);
  tree.splits = FindSplits(context, given, tree.dimensions(), tree.shares,
                           context.size());
  Assemble(Decompose(context, given, tree.dimensions(), tree.splits,
                     tree.layout.most_direct_ranks),
           tree);
  const std::int64_t size = tree.shares.total;
  for (int rank = 0; rank < tree.shares.holders && size > 0; ++rank) {
    tree.imbalance_of_splits =
        std::max(tree.imbalance_of_splits,
                 static_cast<double>(tree.owners().count(rank)) *
                     tree.shares.holders / static_cast<double>(size));
  }
}

}  // namespace copse::internal
