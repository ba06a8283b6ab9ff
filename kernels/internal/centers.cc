#include "copse/kernels/internal/centers.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numbers>
#include <vector>

#include "copse/comm/threads.h"
#include "copse/kernels/internal/group_fold.h"
#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/slab.h"
#include "copse/kernels/options.h"

namespace copse::internal {
namespace {

// Into [0, period). NaN stays NaN.
double Wrapped(double x, double period) {
  if (x >= 0 && x < period) return x;
  x -= std::floor(x / period) * period;
  return x >= period ? 0 : x;
}

// The owned points, each seen from its group's lowest member.
class Offsets {
 public:
  Offsets(const KdTree& tree, const Groups& groups,
          const Eigen::VectorX<std::int64_t>& lowest)
      : points_(tree.owned_coordinates()),
        groups_(groups),
        sides_(tree.space().sides()) {
    Together(tree.context(), [&] {
      anchors_ = Filled<Matrix<double>>(tree.context(), groups.size(),
                                        tree.dimensions(), 0);
    });
    sides_.resize(tree.dimensions());
    const auto ids = tree.owned_ids();
    const Slab<std::int64_t> anchors =
        Kept(tree.context(), ids.size(),
             [&](auto i) { return ids[i] == lowest[groups.of(i)]; });
    ForEachIndex(tree.context(), anchors.size(), [&](std::int64_t anchor) {
      const std::int64_t i = anchors[anchor];
      for (int axis = 0; axis < points_.cols(); ++axis) {
        anchors_(groups.of(i), axis) = points_(i, axis);
      }
    });
    groups.Reduce(anchors_, tree.dimensions());
  }

  double operator()(std::int64_t i, int axis) const {
    const double offset = points_(i, axis) - anchors_(groups_.of(i), axis);
    const double side = sides_[axis];
    if (side == 0 || 2 * std::abs(offset) <= side) return offset;
    return offset - std::copysign(side, offset);
  }

  double Place(std::int64_t group, int axis, double offset) const {
    const double place = anchors_(group, axis) + offset;
    return sides_[axis] > 0 ? Wrapped(place, sides_[axis]) : place;
  }

  double side(int axis) const { return sides_[axis]; }  // 0 if it is open.

 private:
  Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>> points_;
  const Groups& groups_;
  std::vector<double> sides_;
  Matrix<double> anchors_;
};

void BlankHalfSpans(const KdTree& tree, const Groups& groups,
                    const Offsets& offsets, int axis, Matrix<double>& centers) {
  const auto reach = FoldGroups<Matrix<double>>(
      tree, groups, 2,
      [&](std::int64_t i, int is_down) {
        return is_down != 0 ? -offsets(i, axis) : offsets(i, axis);
      },
      [](double a, double b) { return std::max(a, b); });
  ForEachIndex(tree.context(), groups.size(), [&](std::int64_t group) {
    if (2 * reach.row(group).sum() >= offsets.side(axis))
      centers(group, axis) = NAN;
  });
}

Matrix<double> LongitudesAndLatitudes(const Context& context,
                                      const Matrix<double>& vectors) {
  constexpr double kDegrees = 180 / std::numbers::pi;
  auto angles = Unfilled<Matrix<double>>(vectors.rows(), 2);
  ForEachIndex(context, vectors.rows(), [&](std::int64_t row) {
    const auto v = vectors.row(row);
    angles.row(row) << Wrapped(std::atan2(v[1], v[0]) * kDegrees, 360),
        std::atan2(v[2], std::hypot(v[0], v[1])) * kDegrees;
  });
  return angles;
}

}  // namespace

Matrix<double> CentersOf(const KdTree& tree, const Groups& groups,
                         const Eigen::VectorX<std::int64_t>& lowest,
                         const Eigen::VectorXd& masses) {
  const int dimensions = tree.dimensions();
  const Offsets offsets(tree, groups, lowest);
  const double* weights =
      tree.HasColumn(kWeight) ? tree.owned_values(kWeight).data() : nullptr;
  // They bring each group's mass near 1, so that moments stay in range.
  Eigen::VectorXd factors;
  if (weights != nullptr) {
    factors = Evaluated<Eigen::VectorXd>(tree.context(),
                                         masses.unaryExpr(&FactorToUnit));
  }
  // For each axis, whether any point is a quarter of the box from its anchor.
  std::vector<std::atomic<bool>> reaches_far(dimensions);
  auto centers = FoldGroups<Matrix<double>>(
      tree, groups, dimensions, [&](std::int64_t i, int axis) {
        const double offset = offsets(i, axis);
        if (offsets.side(axis) > 0 &&
            4 * std::abs(offset) >= offsets.side(axis) && !reaches_far[axis]) {
          reaches_far[axis] = true;
        }
        return weights != nullptr ? weights[i] * factors[groups.of(i)] * offset
                                  : offset;
      });
  ForEachIndex(tree.context(), groups.size(), [&](std::int64_t group) {
    const double mass =
        masses[group] * (weights != nullptr ? factors[group] : 1);
    for (int axis = 0; axis < dimensions; ++axis) {
      double& center = centers(group, axis);
      center = offsets.Place(group, axis, center / mass);
    }
  });

  const auto far_ranks = AllReduce(
      tree.context(), std::vector<int>(reaches_far.begin(), reaches_far.end()));
  for (int axis = 0; axis < dimensions; ++axis) {
    if (far_ranks[axis] > 0)
      BlankHalfSpans(tree, groups, offsets, axis, centers);
  }
  const Space space = tree.space();
  if (!space.means().empty() && !space.is_cosine()) {
    ForEachIndex(tree.context(), groups.size(), [&](std::int64_t group) {
      for (int axis = 0; axis < dimensions; ++axis) {
        double& center = centers(group, axis);
        center = center * space.deviations()[axis] + space.means()[axis];
      }
    });
  }
  if (space.on_sphere()) {
    Together(tree.context(), [&] {
      centers = LongitudesAndLatitudes(tree.context(), centers);
    });
  }
  return centers;
}

}  // namespace copse::internal
