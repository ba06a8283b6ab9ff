#pragma once

#include <algorithm>
#include <unordered_map>

#include "copse/comm/threads.h"
#include "copse/framework/groups.h"
#include "copse/trees/kd_tree.h"

namespace copse::internal {

// Collective, for groups of a tree's owned points whose keys are positions.
// Gives each group `width` values, which start at 0. They are folded by
// `operation` with value_of(point, column) for each of its points on any rank.
//
// A range of points has most of the points of the groups whose keys are in it.
// So its thread writes those in place, and keeps its parts of others aside.
template <class Dense, class ValueOf, class Operation = std::plus<>>
Dense FoldGroups(const KdTree& tree, const Groups& groups, int width,
                 ValueOf value_of, Operation operation = {}) {
  using Value = typename Dense::Scalar;
  struct Aside {
    std::unordered_map<std::int64_t, std::size_t> places;
    std::vector<Value> values;
  };
  const Context& context = tree.context();
  const std::int64_t first =
      ShareOffsets(context, tree.owned_points())[context.rank()];
  const auto groups_before = [&](std::int64_t point) {
    std::int64_t low = 0;
    for (std::int64_t high = groups.home_size(); low < high;) {
      const std::int64_t middle = (low + high) / 2;
      if (groups.key(middle) < first + point) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };

  Dense folded;
  const auto fold_range = [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t low = groups_before(begin);
    const std::int64_t high = groups_before(end);
    folded.middleRows(low, high - low).setZero();
    Aside aside;
    std::int64_t group = -1;
    Value* values = nullptr;
    for (std::int64_t point = begin; point < end; ++point) {
      const std::int64_t last = std::exchange(group, groups.of(point));
      if (group >= low && group < high) {
        values = folded.data() + group * width;
      } else if (group != last) {
        const std::size_t place =
            aside.places.try_emplace(group, aside.values.size()).first->second;
        aside.values.resize(aside.places.size() * width);
        values = &aside.values[place];
      }
      for (int column = 0; column < width; ++column)
        values[column] = operation(values[column], value_of(point, column));
    }
    return aside;
  };
  Together(context, [&] {
    folded = Unfilled<Dense>(groups.size(), width);
    folded.bottomRows(groups.size() - groups.home_size()).setZero();
    for (const Aside& aside :
         MapRanges(context, tree.owned_points(), 1 << 16, fold_range)) {
      for (const auto& [group, place] : aside.places) {
        for (int column = 0; column < width; ++column) {
          Value& value = folded(group, column);
          value = operation(value, aside.values[place + column]);
        }
      }
    }
  });
  groups.Reduce(folded, width, operation);
  return folded;
}

}  // namespace copse::internal
