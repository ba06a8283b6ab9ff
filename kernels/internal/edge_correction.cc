#include "copse/kernels/internal/edge_correction.h"

#include <Eigen/LU>
#include <cmath>
#include <cstdlib>
#include <vector>

namespace copse::internal {

// Since NNN = zeta RRR at every angle, nnn[k] is the sum over l and j of
// zeta[l] (2 j + 1) rrr[j] times the mean of P_k P_l P_j. That mean is the
// square of a Wigner 3j symbol.
Matrix<double> EdgeCorrected(const Matrix<double>& nnn,
                             const Matrix<double>& rrr) {
  const int orders = static_cast<int>(nnn.rows());
  std::vector<double> central = {1};  // The binomials of 2n over n, by 4^n.
  for (int n = 1; n < 2 * orders; ++n)
    central.push_back(central.back() * (2 * n - 1) / (2 * n));
  const auto mean_of_product = [&](int k, int l, int j) {
    const int half = (k + l + j) / 2;
    return central[half - k] * central[half - l] * central[half - j] /
           central[half] / (2 * half + 1);
  };

  Matrix<double> zeta = Matrix<double>::Constant(orders, nnn.cols(), NAN);
  for (std::int64_t bins = 0; bins < nnn.cols(); ++bins) {
    if (rrr(0, bins) == 0) continue;
    Eigen::MatrixXd coupling = Eigen::MatrixXd::Zero(orders, orders);
    for (int k = 0; k < orders; ++k) {
      for (int l = 0; l < orders; ++l) {
        for (int j = std::abs(k - l); j <= k + l && j < orders; j += 2)
          coupling(k, l) +=
              (2 * j + 1) * rrr(j, bins) * mean_of_product(k, l, j);
      }
    }
    const Eigen::FullPivLU<Eigen::MatrixXd> factors(coupling);
    if (factors.isInvertible()) zeta.col(bins) = factors.solve(nnn.col(bins));
  }
  return zeta;
}

}  // namespace copse::internal
