#pragma once

#include <algorithm>
#include <numeric>

#include "copse/comm/threads.h"
#include "copse/framework/rows.h"

// Eigen's expressions, evaluated on a rank's threads.

namespace copse::internal {

inline constexpr std::int64_t kRowsPerRange = 1 << 14;

// `to` has its size already. A row of `from` may read the same row of `to`.
template <class Dense, class Expression>
void Assign(const Context& context, Dense& to, const Expression& from) {
  ForRanges(context, to.rows(), kRowsPerRange, [&](auto begin, auto end) {
    to.middleRows(begin, end - begin) = from.middleRows(begin, end - begin);
  });
}

// Collective, so that all ranks throw if one has no memory for it.
template <class Dense, class Expression>
Dense Evaluated(const Context& context, const Expression& from) {
  Dense to;
  Together(context, [&] { to = Unfilled<Dense>(from.rows(), from.cols()); });
  Assign(context, to, from);
  return to;
}

// Collective, likewise. A vector of each value(i) for i below `count`.
template <class Value>
auto VectorOf(const Context& context, std::int64_t count, Value value) {
  using Vector = Eigen::VectorX<std::decay_t<decltype(value(count))>>;
  Vector to;
  Together(context, [&] { to = Unfilled<Vector>(count, 1); });
  ForEachIndex(context, count, [&](std::int64_t i) { to[i] = value(i); });
  return to;
}

// Collective. From the tree's rows, the share by id in which `LookUpRows` finds
// a point's values.
template <class Dense>
Dense ById(const KdTree& tree, Dense rows) {
  if (!tree.in_tree_order()) return rows;
  return PlaceRows(tree.context(), rows, tree.owned_ids(), tree.given_points());
}

// A matrix's rows end to end.
template <class T>
auto Flat(const Matrix<T>& rows) {
  return Eigen::VectorX<T>::Map(rows.data(), rows.size());
}

// Of this rank's values, in an order that does not depend on its threads.
template <class Expression>
auto SumOf(const Context& context, const Expression& values) {
  const auto sums = MapRanges(
      context, values.rows(), kRowsPerRange, [&](auto begin, auto end) {
        return values.middleRows(begin, end - begin).sum();
      });
  return std::accumulate(sums.begin(), sums.end(),
                         typename Expression::Scalar());
}

// Collective. The highest of all ranks' integers, or -1 if none is higher.
template <class Dense>
std::int64_t HighestOf(const Context& context, const Dense& values) {
  std::int64_t highest = -1;
  for (const std::int64_t some : MapRanges(
           context, values.rows(), kRowsPerRange, [&](auto begin, auto end) {
             return values.middleRows(begin, end - begin).maxCoeff();
           })) {
    highest = std::max(highest, some);
  }
  return AllReduce(context, highest, std::ranges::max);
}

// Of this rank's values that are true.
template <class Expression>
std::int64_t CountOf(const Context& context, const Expression& conditions) {
  return SumOf(context, conditions.template cast<std::int64_t>());
}

template <class Dense>
bool AllFinite(const Context& context, const Dense& values) {
  return CountOf(context, values.array().isFinite()) == values.size();
}

}  // namespace copse::internal
