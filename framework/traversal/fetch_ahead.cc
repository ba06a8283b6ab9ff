#include "copse/framework/traversal/fetch_ahead.h"

#include "copse/base/internal/buffer.h"
#include "copse/base/lanes.h"

namespace copse::internal {

void FetchAhead(const Subtree& queries, const Node& leaf,
                const Subtree& references, int root, int dimensions) {
  constexpr std::int64_t kMostQueries = 32;
  constexpr std::int64_t kPointsNearby = 64;
  constexpr int kMostAxes = 4;
  if (references.unread != nullptr || dimensions > kMostAxes) return;
  const double* const places =
      queries.coordinates + (leaf.first - queries.first);
  std::array<const Node*, kMostQueries> nodes;
  nodes.fill(&references.node(root));
  const std::int64_t count = Min(leaf.size, kMostQueries);
  for (bool descends = true; std::exchange(descends, false);) {
    for (std::int64_t i = 0; i < count; ++i) {
      const Node& node = *nodes[i];
      if (node.is_leaf() || node.size <= kPointsNearby) continue;
      const double place = places[node.axis * queries.axis_stride + i];
      const bool is_above = place > references.node(node.child).high(node.axis);
      nodes[i] = &references.node(node.child + (is_above ? 1 : 0));
      const auto* const children =
          reinterpret_cast<const char*>(&references.node(nodes[i]->child));
      for (std::size_t at = 0; at < 2 * references.node_bytes + kCacheLine;
           at += kCacheLine)
        __builtin_prefetch(children + at);
      descends = true;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t first = nodes[i]->first - references.first;
    for (auto at = first; at < first + Min(nodes[i]->size, kPointsNearby);
         at += kLanes) {
      for (int axis = 0; axis < dimensions; ++axis)
        __builtin_prefetch(references.coordinates +
                           axis * references.axis_stride + at);
      __builtin_prefetch(references.ids + at);
    }
  }
}

}  // namespace copse::internal
