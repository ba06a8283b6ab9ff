#pragma once

#include <vector>

#include "copse/scheduler/internal/work_queue.h"
#include "copse/trees/internal/metric_space.h"

namespace copse::internal {

// One rank's own grains. It takes them from the middle of its domain outwards,
// so what is left at the end lies near its neighbours. Any other rank gets the
// grain nearest to its place.
class CentroidQueue final : public WorkQueue {
 public:
  CentroidQueue(int rank, std::vector<Grain> grains, const Coordinates& middle,
                Geometry geometry);

  WorkReply GetWork(const WorkRequest& request) override;

 private:
  double SquaredDistance(const Grain& grain, const Coordinates& place) const;

  int rank_;
  Geometry geometry_;
  std::vector<Grain> grains_;  // The one nearest the middle last.
};

}  // namespace copse::internal
