#include "copse/scheduler/internal/domain_map.h"

namespace copse::internal {

Coordinates DomainMap::MiddleOf(int rank) const {
  Coordinates middle(geometry.dimensions);
  for (const RankRange range : PathTo(rank, ranks)) {
    const auto found = boxes.find(range);
    if (found == boxes.end()) break;
    for (int axis = 0; axis < geometry.dimensions; ++axis) {
      middle[axis] = (found->second.low(axis) + found->second.high(axis)) / 2;
    }
  }
  return middle;
}

DomainMap MapDomains(const TreeData& tree) {
  DomainMap map{tree.context.size(),
                tree.shares,
                tree.geometry,
                {},
                tree.layout.skeleton_levels};
  for (std::size_t index = 0; index < tree.skeleton.size(); ++index) {
    const Node& node = tree.node(index);
    if (node.size == 0) continue;
    DomainMap::Box& box = map.boxes[tree.skeleton[index].ranks];
    for (int axis = 0; axis < tree.dimensions(); ++axis) {
      box.lows.push_back(node.low(axis));
      box.highs.push_back(node.high(axis));
    }
  }
  return map;
}

}  // namespace copse::internal
