#pragma once

#include <cstdint>
#include <vector>

#include "copse/framework/results.h"
#include "copse/framework/run_options.h"
#include "copse/kernels/internal/branch.h"
#include "copse/trees/kd_tree.h"

namespace copse::internal {

// The edges from each owned point to its few nearest neighbours. Most of a
// spanning tree is among them, and the rest of Boruvka's rounds need search
// only from the points that may have a shorter edge than those listed. Points
// are named by their rows among the owned ones.
class ListedEdges {
 public:
  using Row = std::int32_t;
  static constexpr Row kNoRow = -1;

  struct Listed {
    double length;
    Row from;
    Row to;
  };

  // Collective. With `min_samples` above 1, lengths are mutual reachabilities.
  ListedEdges(const KdTree& tree, std::int64_t min_samples,
              const RunOptions& options);

  bool is_mutual() const { return is_mutual_; }
  // The core distances, if it is.
  const Eigen::VectorXd& cores() const { return cores_; }
  // None of the point's other edges is shorter.
  double unlisted(std::int64_t point) const { return unlisted_[point]; }

  // Takes the set of each point. Sets may only grow from call to call. For each
  // set, it finds the first of the listed edges that leave it.
  // With `both_ways`, an edge may also be taken for the set that it enters.
  void FindExits(const Row* set_of, std::int64_t sets, bool both_ways = false);
  const Listed* ExitOf(std::int64_t set) const {
    return exits_[set] == kNoRow ? nullptr : &open_[exits_[set]];
  }

  Branch BranchOf(const Listed& edge) const {
    return Branch::Between(edge.length, ids_[edge.from], ids_[edge.to]);
  }

 private:
  static constexpr std::int64_t kRange = 1 << 13;

  // Fills `ends_` and `unlisted_` for `count` points, which is at most kLanes.
  // Returns whether their edges are sure to be in order already.
  bool ListInOrder(std::int64_t first, int count,
                   const Matrix<std::int64_t>& positions,
                   std::int64_t first_position);
  // Gives those points' edges their mutual lengths, if any, and sorts them.
  void Reorder(std::int64_t first, int count);
  // The point's first edge to another set, which may be one to kNoRow.
  Listed FirstExit(Row from, const Row* set_of) const;
  void Offer(Row place, Row& exit) const;

  Context context_;
  const std::int64_t* ids_;
  std::int64_t points_;
  bool is_mutual_;
  // Each point's edges, in the order of Branch. One to another rank leads back
  // to the point itself.
  Narrow<Row> ends_;
  Matrix<double> lengths_;
  Eigen::VectorXd cores_;
  Eigen::VectorXd unlisted_;
  // The first exits of the points that still have one. Those of a range of
  // points lie at its start, and `counts_` has their number.
  Slab<Listed> open_;
  std::vector<std::int64_t> counts_;
  Narrow<Row> exits_;  // Places in `open_`.
};

}  // namespace copse::internal
