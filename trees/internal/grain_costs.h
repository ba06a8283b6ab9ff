#pragma once

#include <map>
#include <mutex>

namespace copse::internal {

// The seconds that a rank's own points have taken as queries, on whichever
// ranks they were run. Thread-safe.
class GrainCosts {
 public:
  void Add(int node, double seconds) {
    const std::lock_guard lock(mutex_);
    by_node_[node] += seconds;
  }

  // By the node of the grain. Grains of different passes may overlap.
  std::map<int, double> All() {
    const std::lock_guard lock(mutex_);
    return by_node_;
  }

 private:
  std::mutex mutex_;
  std::map<int, double> by_node_;
};

}  // namespace copse::internal
