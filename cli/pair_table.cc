#include "copse/cli/pair_table.h"

#include <string>
#include <utility>

namespace copse::cli {

std::vector<internal::Array> TableOfPairs(const PairParameters& bins,
                                          const TwoPoint& found,
                                          bool is_weighted) {
  const std::int64_t rows = std::ssize(bins.edges) - 1;
  std::vector<internal::Array> table;
  const auto add = [&](const std::string& name, const auto& values) {
    using Scalar = typename std::remove_cvref_t<decltype(values)>::Scalar;
    if (values.size() > 0)
      table.emplace_back(name, Eigen::VectorX<Scalar>(values));
  };
  const auto summed = [&]<class T>(const Eigen::VectorX<T>& values) {
    return values.size() == 0
               ? values
               : Eigen::VectorX<T>(
                     Matrix<T>::Map(values.data(), rows, values.size() / rows)
                         .rowwise()
                         .sum());
  };
  const std::string axis = bins.mu_bins > 0        ? "s"
                           : bins.pi_edges.empty() ? "r"
                                                   : "r_p";
  add(axis + "_low", Eigen::VectorXd::Map(bins.edges.data(), rows));
  add(axis + "_high", Eigen::VectorXd::Map(bins.edges.data() + 1, rows));
  if (found.mean_separation.size() > 0) {
    const auto weights = found.dd.weighted.array();
    const Eigen::VectorXd sums =
        (weights == 0).select(0, weights * found.mean_separation.array());
    const Eigen::ArrayXd total = summed(found.dd.weighted);
    add(axis + "_mean",
        (total == 0).select(NAN, summed(sums).array() / total).matrix());
  }
  add("counts", summed(found.dd.counts));
  if (is_weighted) add("weighted", summed(found.dd.weighted));
  const auto add_raw = [&](const std::string& name, const PairCounts& pairs) {
    is_weighted ? add(name, summed(pairs.weighted))
                : add(name, summed(pairs.counts));
  };
  add_raw("dr", found.dr);
  add_raw("rr", found.rr.all);

  const Eigen::VectorXd errors = found.covariance.diagonal().cwiseSqrt();
  const auto add_statistic = [&](const std::string& name,
                                 const Eigen::VectorXd& values,
                                 std::int64_t first) {
    add(name, values);
    if (errors.size() > 0) add(name + "_error", errors.segment(first, rows));
  };
  for (std::int64_t order = 0; order < found.multipoles.rows(); ++order)
    add_statistic("xi_" + std::to_string(2 * order),
                  found.multipoles.row(order), order * rows);
  if (found.wp.size() > 0) add_statistic("wp", found.wp, 0);
  if (axis == "r") add_statistic("xi", found.xi, 0);
  return table;
}

std::vector<internal::Array> WholeTableOfPairs(const PairParameters& bins,
                                               const TwoPoint& found,
                                               bool is_weighted,
                                               const std::string& unit) {
  std::vector<internal::Array> summary = TableOfPairs(bins, found, is_weighted);
  std::vector<internal::Array> table = {summary[0], summary[1]};
  const std::int64_t rows = table[0].rows;
  const bool has_two_axes = bins.mu_bins > 0 || !bins.pi_edges.empty();
  const auto add = [&]<class T>(const std::string& name,
                                const Eigen::VectorX<T>& values) {
    if (values.size() == 0) return;
    table.emplace_back(name, Matrix<T>(Matrix<T>::Map(values.data(), rows,
                                                      values.size() / rows)));
    table.back().is_vector = !has_two_axes;
  };
  add("mean_separation", found.mean_separation);
  for (internal::Array& length : table) length.unit = unit;
  add("counts", found.dd.counts);
  if (is_weighted) add("weighted", found.dd.weighted);
  for (const auto& [name, pairs] :
       {std::pair("dr", &found.dr), {"rd", &found.rd}, {"rr", &found.rr.all}})
    is_weighted ? add(name, pairs->weighted) : add(name, pairs->counts);
  add("xi", found.xi);
  for (internal::Array& column : summary) {
    if (has_two_axes && column.name.starts_with("xi_")) {
      column.name.replace(0, 2, "multipole");
    } else if (!column.name.starts_with("wp") && column.name != "xi_error") {
      continue;
    }
    table.push_back(column);
  }
  return table;
}

}  // namespace copse::cli
