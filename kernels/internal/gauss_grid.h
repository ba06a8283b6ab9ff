#pragma once

#include <optional>

#include "copse/framework/run_options.h"
#include "copse/trees/kd_tree.h"

namespace copse::internal {

// Sums Gaussians in a time that does not depend on their width. A Gaussian is
// the convolution of two narrower ones, and a grid stands in for the integral:
//
//   exp(-|x - y|^2 / 2) ~ sum over nodes z of exp(-|x - z|^2) exp(-|z - y|^2)
//
// The right factor is summed over the references once, and the left one for
// each query. The grid's spacing sets the relative error, which is the same
// for near and far pairs. Only crowded references are put on the grid, and only
// the tiles of it that they reach are kept.
class GaussGrid {
 public:
  struct Setting {
    double bandwidth;
    double tolerance;
    double queries_per_reference;  // To judge where a grid pays.
  };

  // Collective. `shares` has one for each owned point, and those of all ranks
  // sum to 1. Returns nothing if no points are crowded enough, or if a grid
  // cannot serve the space or the tolerance.
  static std::optional<GaussGrid> Of(const KdTree& references,
                                     const Eigen::VectorXd& shares,
                                     const Setting& setting);

  // For each owned reference, its share if it is on the grid, and otherwise 0.
  const Eigen::VectorXd& shares() const { return shares_; }

  // Collective. For each owned query, the sum of share * kernel over the
  // references on the grid, where the kernel is 1 at its peak. Its error is at
  // most tolerance * sum + floor().
  Eigen::VectorXd SumsAt(const KdTree& queries,
                         const RunOptions& options) const;
  double floor() const { return layout_.floor; }

  // Lengths are in bandwidths, but for the bandwidth and `step`.
  struct Layout {
    double bandwidth;
    double step;     // Between nodes. Its multiples are exact.
    double spacing;  // The same.
    double reach;    // Each factor is dropped beyond it.
    double floor;    // The most that this loses.
    bool is_rough;   // RoughExp will do.
  };

 private:
  GaussGrid(const Layout& layout, KdTree tiles, Eigen::VectorXd shares)
      : layout_(layout), tiles_(std::move(tiles)), shares_(std::move(shares)) {}

  template <int kAxes>
  static std::optional<GaussGrid> InDimensions(const KdTree& references,
                                               const Eigen::VectorXd& shares,
                                               const Layout& layout,
                                               double queries_per_reference);

  Layout layout_;
  KdTree tiles_;  // Each is a point at its middle, with its values as a column.
  Eigen::VectorXd shares_;
};

}  // namespace copse::internal
