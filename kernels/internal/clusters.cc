#include "copse/kernels/internal/clusters.h"

#include <utility>

#include "copse/kernels/internal/on_threads.h"

namespace copse::internal {

ClusterNumbers::ClusterNumbers(const KdTree& tree, const Groups& groups,
                               const Eigen::VectorX<std::int64_t>& lowest) {
  using Vector = Eigen::VectorX<std::int64_t>;
  const Context& context = tree.context();
  Vector by_id = PlaceRows(
      context, Evaluated<Vector>(context, Vector::Ones(groups.home_size())),
      lowest.head(groups.home_size()), tree.given_points(), 0);
  std::vector<std::int64_t> starts = MapRanges(
      context, by_id.size(), kRowsPerRange, [&](auto begin, auto end) {
        return by_id.segment(begin, end - begin).sum();
      });
  for (std::int64_t& start : starts)
    given_here += std::exchange(start, given_here);
  const std::int64_t first = ShareOffsets(context, given_here)[context.rank()];
  ForRanges(context, by_id.size(), kRowsPerRange, [&](auto begin, auto end) {
    std::int64_t next = first + starts[begin / kRowsPerRange];
    for (std::int64_t& entry : by_id.segment(begin, end - begin))
      next += std::exchange(entry, next);
  });
  of_group = LookUpRows(context, by_id, lowest);
}

Eigen::VectorX<std::int64_t> ClusterNumbers::Labels(
    const KdTree& tree, const Groups& groups) const {
  return AsResultRows(tree, groups.Spread(of_group));
}

}  // namespace copse::internal
