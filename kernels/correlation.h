#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "copse/framework/results.h"
#include "copse/kernels/pairs.h"
#include "copse/kernels/regions.h"

// Estimates the two-point correlation function from weighted pair counts. The
// functions that take trees or points are collective.
namespace copse {

// The data-data, data-random and random-random counts, and the estimate.
struct Correlation {
  PairCounts dd;
  PairCounts dr;
  PairCounts rr;
  Eigen::VectorXd xi;  // NaN where there are no random pairs.
};

// Uses the estimator of Landy and Szalay, (DD - 2 DR + RR) / RR. Each count is
// first divided by the total weight of all its pairs.
Correlation Correlate(const KdTree& data, const KdTree& randoms,
                      const PairParameters& parameters,
                      const RunOptions& options = {});
Correlation Correlate(const Context& context, const Points& data,
                      const Points& randoms, const PairParameters& parameters,
                      const KernelOptions& options = {});

// Returns true if RR can be worked out from the volume of each bin, without
// randoms. For that, every axis must be periodic, and no bin may reach beyond
// half a side of the box.
bool ShellsFitTheBox(const Space& space, const PairParameters& parameters);

// Returns DD / RR - 1, where RR is each bin's share of the box's volume.
// `pairs` is what `CountPairs` returned for the same trees and parameters.
// Throws InputError unless `ShellsFitTheBox`.
Eigen::VectorXd CorrelateInBox(const KdTree& queries, const KdTree& references,
                               const PairParameters& parameters,
                               const PairCounts& pairs);

// A set of points, together with the random points that show where they could
// have been observed.
struct Catalog {
  KdTree data;
  std::optional<KdTree> randoms{};
};

// The counts of the pairs among the randoms. They can be used again for other
// data that has the same randoms.
struct RandomPairs {
  PairCounts all;
  RegionTotals by_region{};
  // For Copse's own use. Checksums of what was counted: the bins, the line of
  // sight, the space, and the coordinates, weights and regions of the randoms.
  std::array<std::uint64_t, 6> digests{};
};

struct TwoPointParameters {
  PairParameters pairs{};
  // The number of jackknife regions, which is 0 for none, or else at least 2.
  // Every tree must then have the column kRegion, with values below this
  // number.
  std::int64_t region_count = 0;
  // Whether to find the mean separation in each bin. That takes a second pass
  // over the data.
  bool mean_separation = false;
  // If set, these counts from an earlier measurement are used, and the randoms'
  // pairs are not counted again. They are refused unless they are for the same
  // bins and randoms, and for the same regions if there are regions now.
  const RandomPairs* rr = nullptr;
};

// The result of `MeasureTwoPoint`. Members that do not apply are empty. Those
// that have a value for each bin are laid out as in PairCounts.
struct TwoPoint {
  PairCounts dd;
  // The pairs of the first catalogue's data with the second's randoms.
  PairCounts dr;
  // The pairs of the first catalogue's randoms with the second's data.
  PairCounts rd;
  RandomPairs rr;
  // Each bin's mean separation along the first axis of the bins, weighted by
  // the data's weights.
  Eigen::VectorXd mean_separation;
  // The correlation function. It needs either randoms or `ShellsFitTheBox`.
  Eigen::VectorXd xi;
  // With bins of pi, the projected correlation for each bin of r_p.
  Eigen::VectorXd wp;
  // With bins of mu, the multipoles. There is a row each for l = 0, 2 and 4.
  Matrix<double> multipoles;
  // Row k is xi with the points of region k left out. In a box with no randoms,
  // a pair that has just one point in region k counts as half.
  Matrix<double> xi_jackknife;
  // The jackknife covariance of `wp` if there is one, or else of the multipoles
  // taken row after row, or else of xi.
  Matrix<double> covariance;
};

// Makes the whole measurement. Pass the same catalogue twice for its
// autocorrelation. Pass two for their cross-correlation, which is
// (D1 D2 - D1 R2 - R1 D2 + R1 R2) / R1 R2. Either both must have randoms, or
// neither.
TwoPoint MeasureTwoPoint(const Catalog& first, const Catalog& second,
                         const TwoPointParameters& parameters,
                         const RunOptions& options = {});

}  // namespace copse
