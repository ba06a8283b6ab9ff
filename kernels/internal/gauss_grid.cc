#include "copse/kernels/internal/gauss_grid.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "copse/base/interruption.h"
#include "copse/kernels/internal/crowds.h"
#include "copse/kernels/internal/on_threads.h"

namespace copse::internal {
namespace {

// One thread spreads so many references at a time.
constexpr std::int64_t kSpreadRange = 1 << 15;

std::optional<GaussGrid::Layout> GridLayoutFor(
    const KdTree& references, const GaussGrid::Setting& setting) {
  const auto& [bandwidth, tolerance, queries_per_reference] = setting;
  const Space space = references.space();
  if (space.on_sphere() || references.dimensions() > 3 || tolerance < 1e-12)
    return std::nullopt;
  // A set so small is one node to the usual rule, which is then quicker.
  const auto box = references.bounding_box();
  if (std::pow((box.col(1) - box.col(0)).norm() / bandwidth, 4) <
      100 * tolerance)
    return std::nullopt;
  GaussGrid::Layout layout{};
  layout.bandwidth = bandwidth;
  // RoughExp's error enters a term up to 15 times.
  layout.is_rough = 15 * kRoughExpError <= tolerance / 5;
  // By Poisson's summation formula, an axis errs by 2 exp(-pi^2 / 2 spacing^2).
  const double spacing =
      std::numbers::pi /
      std::sqrt(2 * std::log(2 * references.dimensions() / (0.75 * tolerance)));
  const double unit = std::ldexp(1.0, std::ilogb(spacing * bandwidth) - 10);
  layout.step = std::floor(spacing * bandwidth / unit) * unit;
  layout.spacing = layout.step / bandwidth;
  // It is small beside a hundredth of what an average reference adds nearby.
  layout.floor = tolerance / 1e3 / static_cast<double>(references.size() + 1);
  // Each cut factor loses up to 3 exp(-reach^2), and in a box that is 3 reaches
  // wide the further images add less than 10 times that.
  layout.reach = std::sqrt(std::log(16 / layout.floor));
  // The tiles' middles are rounded as they are wrapped or standardized.
  const auto is_too_coarse = [&](double coordinate) {
    return 1e-13 * coordinate > setting.tolerance * setting.bandwidth;
  };
  for (const double side : space.sides()) {
    if ((side > 0 && side < 3 * layout.reach * bandwidth) ||
        is_too_coarse(side))
      return std::nullopt;
  }
  for (std::size_t axis = 0; axis < space.means().size(); ++axis) {
    const double farthest =
        std::abs(space.means()[axis] / space.deviations()[axis]) +
        box.row(axis).cwiseAbs().maxCoeff();
    if (is_too_coarse(farthest)) return std::nullopt;
  }
  return layout;
}

// What TileRule expects each value to include, with the weight of a node.
template <int kAxes>
auto FactorsOfNodes(double spacing) {
  using Shape = TileShape<kAxes>;
  Eigen::Array<double, 1, Shape::kNodes> factors;
  for (int node = 0; node < Shape::kNodes; ++node) {
    factors[node] = 1;
    for (int axis = 0, rest = node; axis < kAxes;
         ++axis, rest /= Shape::kSide) {
      factors[node] *= spacing * std::sqrt(2 / std::numbers::pi) *
                       std::exp(-std::pow(rest % Shape::kSide * spacing, 2));
    }
  }
  return factors;
}

// Collective. Sums the parts of each tile. One whose parts lie on two ranks
// stays in two, which changes no sum.
template <int kAxes>
KdTree TreeOfTiles(const KdTree& references, Slab<TilePart<kAxes>> parts,
                   const GaussGrid::Layout& layout) {
  using Shape = TileShape<kAxes>;
  const Context& context = references.context();
  const Space space = references.space();
  parts = Sorted(context, std::move(parts));
  const Slab<std::int64_t> firsts = Kept(context, parts.size(), [&](auto i) {
    return i == 0 || parts[i].tile != parts[i - 1].tile;
  });
  // A tile's values lie as far apart as the tree has tiles. At a multiple of
  // 512 they would all share one set of the cache, so a few empty tiles are
  // added.
  const std::int64_t count =
      firsts.size() == 0 ? 0 : (firsts.size() + 3) / 8 * 8 + 4;
  Matrix<double> middles;
  Matrix<double> values;
  Together(context, [&] {
    middles = Unfilled<Matrix<double>>(count, kAxes);
    values = Filled<Matrix<double>>(context, count, Shape::kNodes, 0);
  });
  const auto factors = FactorsOfNodes<kAxes>(layout.spacing);
  ForEachIndex(context, count, [&](std::int64_t row) {
    std::int64_t i = row < firsts.size() ? firsts[row] : parts.size();
    const TileKey tile = parts[Min(i, parts.size() - 1)].tile;
    for (; i < parts.size() && parts[i].tile == tile; ++i)
      values.row(row).array() += factors * factors.Map(parts[i].values.data());
    for (int axis = 0; axis < kAxes; ++axis) {
      double& middle = middles(row, axis);
      middle = (static_cast<double>(tile.numbers()[axis] * Shape::kSide) +
                Shape::kMiddle) *
               layout.step;
      if (!space.means().empty())
        middle = middle * space.deviations()[axis] + space.means()[axis];
    }
  });
  parts = {};
  KdTree tiles = BuildTree(context, middles, {space, 16});
  tiles.SetColumn(Shape::kValues, values);
  return tiles;
}

}  // namespace

template <int kAxes>
std::optional<GaussGrid> GaussGrid::InDimensions(const KdTree& references,
                                                 const Eigen::VectorXd& shares,
                                                 const Layout& layout,
                                                 double queries_per_reference) {
  const Context& context = references.context();
  // With so many references in a region, direct sums take as long as the grid.
  const int window = 2 * TileSpreader<kAxes>::MarginOf(layout) + 1;
  const double fewest = kAxes == 3 ? 1000 + 12 * std::pow(window, 3) : 320;
  const Crowds<kAxes> crowds(references, layout,
                             fewest / Min(queries_per_reference, 1));
  if (AllReduce(context, crowds.empty() ? 0 : 1) == 0) return std::nullopt;

  const auto places = references.owned_coordinates();
  const std::int64_t first_range =
      ShareOffsets(context, places.rows() / kSpreadRange + 1)[context.rank()];
  Eigen::VectorXd on_grid;
  std::vector<std::vector<TilePart<kAxes>>> lists;
  const auto spread = [&](std::int64_t begin, std::int64_t end) {
    TileSpreader<kAxes> spreader(layout, first_range + begin / kSpreadRange);
    const auto members = crowds.Among(begin, end);
    for (auto run = members.begin(); run != members.end();) {
      ThrowIfInterrupted();
      auto next = run;
      for (; next != members.end() && next->tile == run->tile; ++next)
        on_grid[next->row] = shares[next->row];
      spreader.Add(run->tile, std::span(run, next), places, shares);
      run = next;
    }
    return spreader.TakeParts();
  };
  std::vector<std::int64_t> starts = {0};
  Together(context, [&] {
    on_grid = Filled<Eigen::VectorXd>(context, places.rows(), 1, 0);
    lists = MapRanges(context, places.rows(), kSpreadRange, spread);
    for (const auto& list : lists)
      starts.push_back(starts.back() + std::ssize(list));
  });
  Slab<TilePart<kAxes>> parts(context, starts.back());
  ForRanges(context, std::ssize(lists), 1, [&](auto list, auto /*next*/) {
    std::ranges::copy(std::exchange(lists[list], {}),
                      parts.data() + starts[list]);
  });
  return GaussGrid(layout, TreeOfTiles(references, std::move(parts), layout),
                   std::move(on_grid));
}

std::optional<GaussGrid> GaussGrid::Of(const KdTree& references,
                                       const Eigen::VectorXd& shares,
                                       const Setting& setting) {
  const std::optional<Layout> layout = GridLayoutFor(references, setting);
  if (!layout) return std::nullopt;
  constexpr std::array kMakers = {InDimensions<1>, InDimensions<2>,
                                  InDimensions<3>};
  return kMakers[references.dimensions() - 1](references, shares, *layout,
                                              setting.queries_per_reference);
}

Eigen::VectorXd GaussGrid::SumsAt(const KdTree& queries,
                                  const RunOptions& options) const {
  const auto sums = [&](auto rule) {
    return RunInTreeOrder(rule, queries, tiles_, options);
  };
  if (tiles_.dimensions() == 1) return sums(TileRule<1>{layout_});
  if (tiles_.dimensions() == 2) return sums(TileRule<2>{layout_});
  return sums(TileRule<3>{layout_});
}

}  // namespace copse::internal
