#pragma once

#include <map>

#include "copse/base/internal/sharded.h"

namespace copse::internal {

// The seconds that a rank's own points have taken as queries, on whichever
// ranks they were run. Thread-safe.
class GrainCosts {
 public:
  void Add(int node, double seconds) {
    by_node_.With(node, [&](auto& part) { part[node] += seconds; });
  }

  // By the node of the grain. Grains of different passes may overlap.
  std::map<int, double> All() {
    std::map<int, double> all;
    by_node_.ForEach([&](auto& part) { all.insert(part.begin(), part.end()); });
    return all;
  }

 private:
  Sharded<std::map<int, double>> by_node_;
};

}  // namespace copse::internal
