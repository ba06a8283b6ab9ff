#include "copse/trees/internal/node.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace copse::internal {

void MeasureNode(Node& node, int dimensions) {
  double longest = 0;
  double squared = 0;
  node.axis = 0;
  for (int axis = 0; axis < dimensions; ++axis) {
    const double side = std::max(0.0, node.high(axis) - node.low(axis));
    squared += side * side;
    node.axis = side > longest ? axis : node.axis;
    longest = std::max(longest, side);
  }
  node.diameter = static_cast<float>(
      std::min<double>(std::sqrt(squared), std::numeric_limits<float>::max()));
}

void EncloseChildren(Node& node, const Node& left, const Node& right,
                     int dimensions) {
  double* box = node.box();
  for (int axis = 0; axis < dimensions; ++axis) {
    *box++ = std::min(left.low(axis), right.low(axis));
    *box++ = std::max(left.high(axis), right.high(axis));
  }
  node.lowest_id = std::min(left.lowest_id, right.lowest_id);
  MeasureNode(node, dimensions);
  // The split was chosen from a sample, so it need not cut the longest side.
  for (int axis = 0; axis < dimensions; ++axis) {
    const auto clearance = [&](int along) {
      return right.low(along) - left.high(along);
    };
    if (clearance(node.axis) < 0 && clearance(axis) >= 0) node.axis = axis;
  }
}

}  // namespace copse::internal
