#pragma once

#include <optional>

#include "copse/framework/rows.h"

namespace copse::cli {

// Under --drop-invalid, kernels see only the valid rows, numbered with no gaps.
// This says which rows of the files they are. Its functions are collective.
struct KeptRows {
  // Nothing if no rank has a row to drop. `is_valid` is for this rank's rows.
  static std::optional<KeptRows> Of(const Context& context,
                                    const Eigen::ArrayX<bool>& is_valid);
  // From rising ids, of which the ranks' shares lie end to end.
  static KeptRows OfIds(const Context& context,
                        Eigen::VectorX<std::int64_t> ids,
                        std::int64_t all_rows);

  // From a row for each of this rank's rows, to one for each of its points.
  template <class Dense>
  Dense Narrowed(const Context& context, const Dense& all) const {
    Dense some;
    Together(context, [&] { some = all(ids.array() - first, Eigen::all); });
    return some;
  }

  // The other way, with -1 or NaN in the rows that were dropped.
  template <class Dense>
  Dense Widened(const Context& context, const Dense& some) const {
    using Scalar = typename Dense::Scalar;
    Dense all;
    Together(context, [&] {
      all = Filled<Dense>(
          context, rows, some.cols(),
          static_cast<Scalar>(std::is_integral_v<Scalar> ? -1 : NAN));
      ForEachIndex(context, some.rows(),
                   [&](auto i) { all.row(ids[i] - first) = some.row(i); });
    });
    return all;
  }

  // Turns a kernel's ids into those of the files. -1 stays.
  template <class Dense>
  void Renumber(const Context& context, Dense& found) const {
    auto flat = Eigen::VectorX<std::int64_t>::Map(found.data(), found.size());
    flat = LookUpRows(context, ids, flat);
  }

  Eigen::VectorX<std::int64_t> ids;  // Of this rank's points.
  std::int64_t first;                // Of this rank's rows, valid or not.
  std::int64_t rows;
  std::int64_t all_rows;  // Of all ranks.
};

// A saved tree has its points' ids in this column, if rows were dropped.
inline constexpr Column<"input row", std::int64_t> kInputRow;

}  // namespace copse::cli
