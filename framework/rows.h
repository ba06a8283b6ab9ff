#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/row_transfer.h"
#include "copse/comm/threads.h"
#include "copse/trees/column.h"
#include "copse/trees/kd_tree.h"
#include "copse/trees/points.h"

// Functions for arrays whose rows are shared out among the ranks. Each rank
// holds one range of rows, and the ranges follow each other in the order of the
// ranks. An array is an Eigen vector or a Matrix, of double or std::int64_t.
namespace copse {

// Row numbers, counted over all ranks. A negative number means no row.
using RowNumbers = Eigen::Ref<const Eigen::VectorX<std::int64_t>>;

namespace internal {

template <class Dense>
concept RowArray = Number<typename Dense::Scalar> &&
    (Dense::IsRowMajor != 0 || Dense::ColsAtCompileTime == 1);

// Allocates the array without initializing it, and returns its address.
template <class Dense>
std::byte* AllocateDense(Dense& dense, std::int64_t rows, std::int64_t width) {
  dense.resize(rows, width);
  AdviseHugePages(dense.data(), dense.size() * sizeof(double));
  return reinterpret_cast<std::byte*>(dense.data());
}

// Collective. Throws InputError unless the rows have the same type and width on
// all ranks. A rank that neither has nor wants any rows may pass any width.
void RequireSameRows(const Context& context, std::string_view call,
                     bool of_integers, std::int64_t width, bool is_idle);

}  // namespace internal

// Returns an uninitialized array. If it is large, it is quicker to fill than
// one from Eigen's constructor.
template <internal::RowArray Dense>
Dense Unfilled(std::int64_t rows, std::int64_t columns) {
  Dense dense;
  internal::AllocateDense(dense, rows, columns);
  return dense;
}

// Returns such an array, which the calling thread has filled with one value.
template <internal::RowArray Dense>
Dense Filled(std::int64_t rows, std::int64_t columns,
             typename Dense::Scalar value) {
  auto dense = Unfilled<Dense>(rows, columns);
  dense.fill(value);
  return dense;
}

// The same, but all the rank's threads fill the array. It is not collective.
template <internal::RowArray Dense>
Dense Filled(const Context& context, std::int64_t rows, std::int64_t columns,
             typename Dense::Scalar value) {
  auto dense = Unfilled<Dense>(rows, columns);
  ForRanges(context, dense.size(), 1 << 18, [&](auto begin, auto end) {
    std::fill(dense.data() + begin, dense.data() + end, value);
  });
  return dense;
}

// Collective. Returns the rows with the given numbers, whichever ranks hold
// them. `share` is this rank's part of the array. A negative number gives a row
// that is filled with `absent`.
template <internal::RowArray Dense>
Dense LookUpRows(const Context& context, const Dense& share,
                 const RowNumbers& rows, typename Dense::Scalar absent = -1) {
  internal::RequireSameRows(context, "LookUpRows",
                            std::is_integral_v<typename Dense::Scalar>,
                            share.cols(), share.rows() + rows.size() == 0);
  Dense found;
  Together(context, [&] {
    found = Filled<Dense>(context, rows.size(), share.cols(), absent);
  });
  const auto offsets = ShareOffsets(context, share.rows());
  internal::LookUpRowBytes(context,
                           {{offsets},
                            std::span(rows.data(), rows.size()),
                            share.cols() * sizeof(double)},
                           share.data(), found.data());
  return found;
}

// Collective. Makes a new array by putting row i of `values` in row rows[i],
// and returns this rank's part of it, which has `count` rows. No row number may
// be given twice. The rows that no rank gives are filled with `absent`.
template <internal::RowArray Dense>
Dense PlaceRows(const Context& context, const Dense& values,
                const RowNumbers& rows, std::int64_t count,
                typename Dense::Scalar absent = -1) {
  internal::RequireSameRows(context, "PlaceRows",
                            std::is_integral_v<typename Dense::Scalar>,
                            values.cols(), values.rows() + count == 0);
  Dense share;
  Together(context, [&] {
    if (rows.size() != values.rows() || count < 0) {
      throw InputError("PlaceRows needs a row number for each of the values");
    }
    share = Filled<Dense>(context, count, values.cols(), absent);
  });
  const auto offsets = ShareOffsets(context, count);
  internal::PlaceRowBytes(context,
                          {{offsets},
                           std::span(rows.data(), rows.size()),
                           values.cols() * sizeof(double)},
                          values.data(), share.data());
  return share;
}

// Collective. Sends the rows from starts[r] to below starts[r + 1] to rank r.
// Returns the rows that were sent to this rank, in the order of their senders.
template <internal::RowArray Dense>
Dense SendRows(const Context& context, const Dense& values,
               const std::vector<std::int64_t>& starts) {
  RequireSame(context, "SendRows", std::to_string(values.cols()) + " columns");
  Together(context, [&] {
    if (std::ssize(starts) != context.size() + 1 || starts.front() != 0 ||
        starts.back() != values.rows() || !std::ranges::is_sorted(starts) ||
        values.cols() == 0) {
      throw InputError(
          "SendRows needs a column or more, and a start for each rank. "
          "The starts rise from 0, with the number of rows last");
    }
  });
  Dense received;
  internal::SendRowBytes(context, starts, values.cols() * sizeof(double),
                         values.data(), [&](std::int64_t rows) {
                           return internal::AllocateDense(received, rows,
                                                          values.cols());
                         });
  return received;
}

// Collective. Takes a row for each point that this rank owns, and arranges the
// rows as `Run` would with this tree as the queries. That is, it sends them to
// the ranks that gave the points, unless the tree is `InTreeOrder`.
template <internal::RowArray Dense>
Dense AsResultRows(const KdTree& tree, Dense values) {
  if (tree.in_tree_order()) return values;
  return PlaceRows(tree.context(), values, tree.owned_ids(),
                   tree.given_points());
}

}  // namespace copse
