#include "copse/scheduler/internal/grain.h"

namespace copse::internal {

Coordinates MiddleOf(const Node& node, int dimensions) {
  Coordinates middle(dimensions);
  for (int axis = 0; axis < dimensions; ++axis)
    middle[axis] = node.middle(axis);
  return middle;
}

std::vector<Grain> CutGrains(const TreeData& tree, std::int64_t most_points) {
  std::vector<Grain> grains;
  std::vector<int> stack;
  if (tree.own().size > 0) stack.push_back(tree.own_root());
  while (!stack.empty()) {
    const int index = stack.back();
    stack.pop_back();
    const Node& node = tree.node(index);
    if (node.size <= most_points || node.is_leaf()) {
      grains.push_back({tree.context.rank(), index, node.size,
                        MiddleOf(node, tree.dimensions())});
    } else {
      stack.push_back(node.child + 1);
      stack.push_back(node.child);
    }
  }
  return grains;
}

}  // namespace copse::internal
