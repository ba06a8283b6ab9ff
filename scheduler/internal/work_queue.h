#pragma once

#include <optional>
#include <utility>

#include "copse/scheduler/internal/grain.h"
#include "copse/trees/internal/rank_range.h"

namespace copse::internal {

struct WorkRequest {
  int rank = 0;
  Coordinates place{};  // Where that rank has been working.
};

struct WorkReply {
  std::optional<Grain> grain{};
  // With no grain: ranks that are known to have none left to give.
  RankRange exhausted{};
};

// A rank asks for work and gets a grain, or none. Each grain is given out once,
// and a queue that has refused stays empty.
class WorkQueue {
 public:
  virtual ~WorkQueue() = default;
  virtual WorkReply GetWork(const WorkRequest& request) = 0;
};

}  // namespace copse::internal
