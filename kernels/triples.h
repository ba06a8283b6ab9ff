#pragma once

#include <cstdint>
#include <vector>

#include "copse/kernels/options.h"

// The three-point function's multipoles, in three dimensions. Collective.
namespace copse {

inline constexpr std::int64_t kMaxTripleBins = 200;
inline constexpr std::int64_t kMaxTripleOrder = 40;

struct TripleParameters {
  // They rise from 0 or more. Bin i runs from edges[i] to below edges[i + 1].
  std::vector<double> edges{};
  std::int64_t max_l = 0;
};

// The same on all ranks. Row l and column (a * bins + b) hold the sum of
// w[i] w[j] w[k] P_l(cosine of the angle at i), over all points i, and all j !=
// k among the others, with j in bin a from i and k in bin b. A point in the
// same place as i makes no angle, and adds to l = 0 alone. Weights whose
// products leave the range of doubles are an InputError.
Matrix<double> TripleMultipoles(const KdTree& points,
                                const TripleParameters& parameters,
                                const RunOptions& options = {});
Matrix<double> TripleMultipoles(const Context& context, const Points& points,
                                const TripleParameters& parameters,
                                const KernelOptions& options = {});

// Each part is laid out as above. The randoms' weights are first scaled to have
// the same sum as the data's.
struct ThreePoint {
  Matrix<double> nnn;  // The multipoles of the data less the randoms.
  Matrix<double> rrr;  // Those of the randoms.
  // The coefficients of P_l in NNN / RRR. NaN where there are no random
  // triples.
  Matrix<double> zeta;
};

// By Szapudi and Szalay's estimator, with Slepian and Eisenstein's correction
// for the survey's edges. It takes all orders above `max_l` to be 0, which
// affects the highest ones most.
ThreePoint MeasureThreePoint(const KdTree& data, const KdTree& randoms,
                             const TripleParameters& parameters,
                             const RunOptions& options = {});

}  // namespace copse
