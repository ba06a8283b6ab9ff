#include "copse/scheduler/internal/centroid_queue.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace copse::internal {

CentroidQueue::CentroidQueue(int rank, std::vector<Grain> grains,
                             const Coordinates& middle, Geometry geometry)
    : rank_(rank), geometry_(std::move(geometry)), grains_(std::move(grains)) {
  std::ranges::sort(grains_, std::greater(), [&](const Grain& grain) {
    return std::pair(SquaredDistance(grain, middle), grain.node);
  });
}

WorkReply CentroidQueue::GetWork(const WorkRequest& request) {
  if (grains_.empty()) return {.exhausted = {rank_, rank_ + 1}};
  const auto chosen =
      request.rank == rank_
          ? grains_.end() - 1
          : std::ranges::min_element(grains_, {}, [&](const Grain& grain) {
              return SquaredDistance(grain, request.place);
            });
  WorkReply reply{std::move(*chosen)};
  grains_.erase(chosen);
  return reply;
}

double CentroidQueue::SquaredDistance(const Grain& grain,
                                      const Coordinates& place) const {
  return MetricSpace<kAnyDimensions>(geometry_).Squared(
      StridedPoint{grain.middle.data()}, StridedPoint{place.data()});
}

}  // namespace copse::internal
