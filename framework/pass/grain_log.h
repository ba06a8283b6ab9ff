#pragma once

#include <cstdint>
#include <limits>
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
  // Of a grain, whatever the granularity.
  std::int64_t most_grain_points = std::numeric_limits<std::int64_t>::max();
  // Of a page that has no points.
  double page_nodes = 0;
  double node_bytes = 0;
  double page_points = 1;  // The most in one that has.
  std::vector<LoggedGrain> grains{};
  // Where those are small, the first positions of an ordinary run's grains.
  std::vector<std::int64_t> ordinary_starts{};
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
