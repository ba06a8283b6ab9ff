#include "copse/kernels/internal/gauss_lattice.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "copse/base/interruption.h"
#include "copse/kernels/internal/lattice.h"
#include "copse/kernels/internal/on_threads.h"

namespace copse::internal {
namespace {

double Gaussian(double x) { return std::exp(-x * x / 2); }

// By how much one axis's error can exceed `relative` times the Gaussian. The
// error is greatest where both ends lie midway between two nodes. It changes
// slowly with their distance, and a factor covers the distances between those
// that are tried.
double ExcessError(double spacing, double relative) {
  const auto weights = StencilWeights()(0).ToArray();
  constexpr int kFarthest = 10;  // Bandwidths. The Gaussian is 2e-22 there.
  std::vector<double> at(static_cast<int>(kFarthest / spacing) + 2 * kStencil);
  for (int steps = 0; steps < std::ssize(at); ++steps)
    at[steps] = Gaussian(steps * spacing);
  double excess = 0;
  for (int steps = 0; steps + kStencil < std::ssize(at); ++steps) {
    double found = 0;
    for (int i = 0; i < kStencil; ++i) {
      for (int j = 0; j < kStencil; ++j)
        found += weights[i] * weights[j] * at[std::abs(steps + i - j)];
    }
    excess = std::max(
        excess, 1.25 * std::abs(found - at[steps]) - relative * at[steps]);
  }
  return excess;
}

// The steps from the corner of both lattices to a tree's owned points.
template <int kAxes>
struct Places {
  using Place = typename Lattice<kAxes>::Place;

  Place Of(const auto& point) const {
    return (Place(point.array()) - corner) * per_step;
  }
  Place operator[](std::int64_t row) const { return Of(points.row(row)); }

  Lattice<kAxes> Around(std::int64_t begin, std::int64_t end) const {
    const auto some = points.middleRows(begin, end - begin);
    return Lattice<kAxes>::Around(Of(some.colwise().minCoeff()),
                                  Of(some.colwise().maxCoeff()));
  }

  Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>> points;
  Place corner;
  double per_step;
};

// Collective. Adds the shares of all ranks to a lattice around all references.
template <int kAxes>
void SpreadShares(const Context& context, const Places<kAxes>& places,
                  const Eigen::VectorXd& shares, Lattice<kAxes>& whole) {
  // Points that follow each other lie together, so their lattice is small.
  constexpr std::int64_t kRange = 1 << 15;
  const auto spread = [&](std::int64_t begin, std::int64_t end) {
    ThrowIfInterrupted();
    const StencilWeights weights;
    Lattice<kAxes> part = places.Around(begin, end);
    part.values.setZero(part.sides.prod());
    for (std::int64_t row = begin; row < end; ++row)
      part.Spread(weights, places[row], shares[row]);
    return part;
  };
  Together(context, [&] {
    whole.values = Filled<Eigen::VectorXd>(context, whole.sides.prod(), 1, 0);
    for (const auto& part : MapRanges(context, shares.size(), kRange, spread))
      whole.Add(part);
  });
  if (context.size() == 1) return;
  std::ranges::copy(
      AllReduce(context, std::vector(whole.values.begin(), whole.values.end())),
      whole.values.begin());
}

// Sets each value of `to` to the sum over the nodes of `from`. Each step does
// the axis that runs fastest, and leaves it as the one that runs slowest.
template <int kAxes>
void Convolve(const Context& context, Lattice<kAxes> from, double spacing,
              Lattice<kAxes>& to) {
  to.values = std::move(from.values);
  for (int axis = 0; axis < kAxes; ++axis) {
    const std::int64_t apart = from.first[axis] - to.first[axis];
    const Eigen::MatrixXd kernel = Eigen::MatrixXd::NullaryExpr(
        from.sides[axis], to.sides[axis], [&](Eigen::Index i, Eigen::Index j) {
          // Tiny factors would make the products denormal, and slow.
          const double x = static_cast<double>(apart + i - j) * spacing;
          return std::abs(x) < 12 ? Gaussian(x) : 0;
        });
    const std::int64_t rest = to.values.size() / kernel.rows();
    auto next = Unfilled<Eigen::VectorXd>(rest * kernel.cols(), 1);
    ForRanges(context, rest, 256, [&](auto begin, auto end) {
      ThrowIfInterrupted();
      next.reshaped(rest, kernel.cols())
          .middleRows(begin, end - begin)
          .noalias() = Eigen::MatrixXd::Map(&to.values[begin * kernel.rows()],
                                            kernel.rows(), end - begin)
                           .transpose() *
                       kernel;
    });
    to.values = std::move(next);
  }
}

template <int kAxes>
Eigen::VectorXd SumInDimensions(const KdTree& queries, const KdTree& references,
                                const Eigen::VectorXd& shares, double bandwidth,
                                double spacing) {
  const Context& context = queries.context();
  const auto box = references.bounding_box();
  const auto places_of = [&](const KdTree& tree) {
    return Places<kAxes>{tree.owned_coordinates(),
                         box.col(0).cwiseMin(queries.bounding_box().col(0)),
                         1 / (spacing * bandwidth)};
  };
  const Places<kAxes> sources = places_of(references);
  auto spread =
      Lattice<kAxes>::Around(sources.Of(box.col(0)), sources.Of(box.col(1)));
  SpreadShares(context, sources, shares, spread);

  const Places<kAxes> targets = places_of(queries);
  Lattice<kAxes> summed;
  Together(context, [&] {
    if (queries.owned_points() == 0) return;
    summed = targets.Around(0, queries.owned_points());
    Convolve(context, std::move(spread), spacing, summed);
  });
  return VectorOf(context, queries.owned_points(),
                  [&, weights = StencilWeights()](std::int64_t row) {
                    return summed.At(weights, targets[row]);
                  });
}

}  // namespace

std::optional<Eigen::VectorXd> SumOnLattices(const KdTree& queries,
                                             const KdTree& references,
                                             const Eigen::VectorXd& shares,
                                             const LatticeSetting& setting) {
  const auto [bandwidth, tolerance, floor] = setting;
  const Space space = references.space();
  const int axes = references.dimensions();
  if (!space.sides().empty() || axes > 3 || axes != queries.dimensions() ||
      tolerance < 1e-11)
    return std::nullopt;
  // With fewer points on either side, the usual rule is as quick.
  if (std::min(queries.size(), references.size()) < 2000 ||
      queries.size() < references.size() / 500)
    return std::nullopt;
  // Each rank holds a whole lattice, so a rank's points must pay for it.
  const double points =
      static_cast<double>(queries.size() + references.size()) /
      queries.context().size();
  const auto first = references.bounding_box();
  const auto second = queries.bounding_box();
  const Eigen::ArrayXd extents = (first.col(1).cwiseMax(second.col(1)) -
                                  first.col(0).cwiseMin(second.col(0))) /
                                 bandwidth;
  for (double spacing = 0.5;; spacing *= 0.95) {
    // A GaussGrid costs a point more than so many steps of a matrix product.
    constexpr double kProductsPerPoint = 2000;
    const Eigen::ArrayXd sides = extents / spacing + kStencil + 1;
    if (!(sides.prod() <= 2 * points && sides.maxCoeff() <= 1024 &&
          sides.prod() * sides.sum() <= kProductsPerPoint * points) ||
        spacing < 0.01)
      return std::nullopt;
    // The hundredth is for the products of the axes' errors.
    if (1.01 * axes * ExcessError(spacing, 0.99 * tolerance / axes) > floor)
      continue;
    constexpr std::array kOfAxes = {SumInDimensions<1>, SumInDimensions<2>,
                                    SumInDimensions<3>};
    return kOfAxes[axes - 1](queries, references, shares, bandwidth, spacing);
  }
}

}  // namespace copse::internal
