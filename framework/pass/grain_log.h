#pragma once

#include <cstdint>
#include <vector>

#include "copse/trees/internal/metric_space.h"
#include "copse/trees/internal/node.h"

// What a run on one rank records for the simulator.
namespace copse::internal {

// The positions and the box of a node.
struct Stretch {
  Stretch() = default;
  Stretch(const Node& node, int dimensions)
      : first(node.first),
        size(node.size),
        box(node.box(), node.box() + 2 * dimensions) {}

  std::int64_t first = 0;
  std::int64_t size = 0;
  std::vector<double> box;  // Low and high for each axis.
};

struct LoggedGrain {
  Stretch queries;
  double seconds = 0;
  std::vector<Stretch> pages{};  // Those with points that it read.
};

struct LoggedPass {
  Geometry geometry;
  Stretch queries;
  Stretch references;
  int leaf_size = 0;
  double query_bytes = 0;      // Of a point in a page.
  double reference_bytes = 0;  // Likewise.
  double row_bytes = 0;        // Of a query's result.
  bool rows_stay = false;      // With the ranks that own the queries.
  std::vector<LoggedGrain> grains{};
};

// It is attached to the context.
struct GrainLog {
  enum class Mode {
    kOff,
    kTimes,
    // Grains are small, and read even this rank's tree as pages.
    kPages,
  };

  Mode mode = Mode::kOff;
  std::vector<LoggedPass> passes;
};

}  // namespace copse::internal
