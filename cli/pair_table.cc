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

}  // namespace copse::cli
