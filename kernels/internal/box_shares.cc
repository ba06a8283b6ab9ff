#include "copse/kernels/internal/box_shares.h"

#include <algorithm>
#include <cmath>

#include "copse/kernels/correlation.h"
#include "copse/kernels/internal/ball.h"
#include "copse/kernels/internal/pair_counting.h"

namespace copse {

bool ShellsFitTheBox(const Space& space, const PairParameters& parameters) {
  const std::vector<double>& sides = space.sides();
  if (sides.empty() || parameters.edges.empty()) return false;
  if (parameters.pi_edges.empty())
    return parameters.edges.back() <= std::ranges::min(sides) / 2;
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_along = axis == internal::AxisOf(parameters.line_of_sight);
    const double reach =
        (is_along ? parameters.pi_edges : parameters.edges).back();
    if (reach > sides[axis % sides.size()] / 2) return false;
  }
  return true;
}

Eigen::ArrayXd internal::SharesOfBox(const KdTree& tree,
                                     const PairParameters& parameters) {
  const auto& [edges, pi_edges, mu_bins, line] = parameters;
  std::vector<double> sides = tree.space().sides();
  // A bin is a shell, or else a ring, times a share along the line of sight.
  const std::int64_t columns = SecondBins(parameters);
  Eigen::ArrayXd along =
      Eigen::ArrayXd::Constant(columns, 1 / static_cast<double>(columns));
  if (!pi_edges.empty()) {
    const auto side = sides.begin() + AxisOf(line);
    for (std::int64_t bin = 0; bin < columns; ++bin)
      along[bin] = 2 * (pi_edges[bin + 1] - pi_edges[bin]) / *side;
    sides.erase(side);
  }
  double log_box = 0;
  for (const double side : sides) log_box += std::log(side);
  const auto share_within = [&](double radius) {
    return std::exp(LogBallVolume(static_cast<int>(sides.size()), radius,
                                  tree.space().power()) -
                    log_box);
  };
  Eigen::ArrayXd shares((std::ssize(edges) - 1) * columns);
  for (std::int64_t bin = 0; bin + 1 < std::ssize(edges); ++bin) {
    shares.segment(bin * columns, columns) =
        along * (share_within(edges[bin + 1]) - share_within(edges[bin]));
  }
  return shares;
}

}  // namespace copse
