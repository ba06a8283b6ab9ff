#pragma once

#include <cstdint>
#include <vector>

#include "copse/kernels/options.h"

// Computes the multipoles of the three-point correlation function, in three
// dimensions. The functions are collective.
namespace copse {

inline constexpr std::int64_t kMaxTripleBins = 200;
inline constexpr std::int64_t kMaxTripleOrder = 40;

struct TripleParameters {
  // The edges of the bins, which must ascend and not be negative. Bin i
  // includes edges[i] and excludes edges[i + 1].
  std::vector<double> edges{};
  std::int64_t max_l = 0;
};

// Returns a matrix that is the same on all ranks. The entry in row l and column
// (a * bins + b) is the sum of w[i] w[j] w[k] P_l(cosine of the angle at i).
// The sum is over all triples of distinct points i, j and k in which the
// distance from i to j is in bin a, and that from i to k is in bin b.
//
// A point in the same place as i makes no angle, so it adds only to l = 0.
// Throws InputError if products of the weights are beyond the range of doubles.
Matrix<double> TripleMultipoles(const KdTree& points,
                                const TripleParameters& parameters,
                                const RunOptions& options = {});
Matrix<double> TripleMultipoles(const Context& context, const Points& points,
                                const TripleParameters& parameters,
                                const KernelOptions& options = {});

// Each matrix is laid out like the result of `TripleMultipoles`. The weights of
// the randoms are first scaled to have the same sum as those of the data.
struct ThreePoint {
  // The multipoles of the data minus the randoms.
  Matrix<double> nnn;
  // The multipoles of the randoms.
  Matrix<double> rrr;
  // The coefficients of P_l in NNN / RRR. They are NaN where there are no
  // random triples.
  Matrix<double> zeta;
};

// Uses the estimator of Szapudi and Szalay, with Slepian and Eisenstein's
// correction for the edges of the survey. The correction assumes that all
// orders above `max_l` are 0, which affects the highest orders most.
ThreePoint MeasureThreePoint(const KdTree& data, const KdTree& randoms,
                             const TripleParameters& parameters,
                             const RunOptions& options = {});

}  // namespace copse
