#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "copse/scheduler/internal/work_queue.h"

namespace copse::internal {

// The grains of all ranks, largest first, to whoever asks.
class SimpleQueue final : public WorkQueue {
 public:
  SimpleQueue(std::vector<Grain> grains, int ranks)
      : grains_(std::move(grains)), ranks_(ranks) {
    std::ranges::stable_sort(grains_, {}, &Grain::points);
  }

  WorkReply GetWork(const WorkRequest& /*request*/) override {
    if (grains_.empty()) return {.exhausted = {0, ranks_}};
    WorkReply reply{std::move(grains_.back())};
    grains_.pop_back();
    return reply;
  }

 private:
  std::vector<Grain> grains_;
  int ranks_;
};

}  // namespace copse::internal
