#include "copse/trees/standardize.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "copse/comm/collectives.h"
#include "copse/comm/threads.h"
#include "copse/trees/internal/embedding.h"

namespace copse {
namespace {

// Collective. For each column, the fold of value_of(axis, coordinate) over all
// rows. The operation must give the same in any order.
template <class T>
std::vector<T> FoldColumns(const Context& context, const internal::Rows& rows,
                           int columns, T start, auto value_of,
                           auto operation) {
  const auto of_range = [&](std::int64_t begin, std::int64_t end) {
    std::vector<T> totals(columns, start);
    for (std::int64_t row = begin; row < end; ++row) {
      for (int axis = 0; axis < columns; ++axis)
        totals[axis] =
            operation(totals[axis], value_of(axis, rows.at(row, axis)));
    }
    return totals;
  };
  std::vector<T> totals(columns, start);
  for (const auto& part : MapRanges(context, rows.count, 1 << 13, of_range))
    std::ranges::transform(totals, part, totals.begin(), operation);
  return AllReduce(context, totals, operation);
}

// Collective. Each column's mean of a share from 0 to 1. The shares are added
// as integers, so the order of the rows does not matter.
std::vector<double> MeanShares(const Context& context,
                               const internal::Rows& rows, int columns,
                               std::int64_t points, auto share_of) {
  constexpr double kWhole = 0x1p62;
  struct [[gnu::packed]] Sum {
    __extension__ __int128 value;
  };
  const auto sums = FoldColumns(
      context, rows, columns, Sum{0},
      [&](int axis, double x) {
        return Sum{static_cast<std::int64_t>(share_of(axis, x) * kWhole)};
      },
      [](Sum a, Sum b) { return Sum{a.value + b.value}; });
  std::vector<double> means;
  means.reserve(sums.size());
  for (const Sum sum : sums) {
    means.push_back(static_cast<double>(sum.value) / kWhole /
                    static_cast<double>(points));
  }
  return means;
}

}  // namespace

Space StandardizedSpace(const Context& context, const Points& points,
                        const Space& space) {
  RequireSame(context, "Standardized",
              fmt::format("dimensions = {}", points.cols()));
  const std::vector<std::int64_t> starts = ShareOffsets(context, points.rows());
  const internal::Rows rows{points.rows(), points.data(), points.row_stride(),
                            points.col_stride(), starts[context.rank()]};
  Together(context, [&] {
    internal::Buffer<double> unused;
    internal::Embed(rows, internal::ResolveSpace({}, points.cols()),
                    context.workers(), unused);
  });
  const auto columns = static_cast<int>(points.cols());
  std::vector<double> means(columns, 0);
  std::vector<double> deviations(columns, 1);
  if (starts.back() == 0) return space.WithScales(means, deviations);

  using Ends = std::array<double, 2>;
  const std::vector<Ends> ends = FoldColumns(
      context, rows, columns, Ends{kInfinity, -kInfinity},
      [](int /*axis*/, double x) {
        return Ends{x + 0.0, x + 0.0};  // The sum turns -0 into 0.
      },
      [](const Ends& a, const Ends& b) {
        return Ends{Min(a[0], b[0]), Max(a[1], b[1])};
      });
  const auto share_of = [&](int axis, double x) {
    const auto [low, high] = ends[axis];
    return high > low ? (x - low) / (high - low) : 0;
  };
  const auto middles =
      MeanShares(context, rows, columns, starts.back(), share_of);
  const auto variances = MeanShares(
      context, rows, columns, starts.back(), [&](int axis, double x) {
        const double offset = share_of(axis, x) - middles[axis];
        return offset * offset;
      });
  for (int axis = 0; axis < columns; ++axis) {
    const auto [low, high] = ends[axis];
    means[axis] = low + middles[axis] * (high - low);
    const double deviation = std::sqrt(variances[axis]) * (high - low);
    if (deviation > 0) deviations[axis] = deviation;
  }
  return space.WithScales(std::move(means), std::move(deviations));
}

}  // namespace copse
