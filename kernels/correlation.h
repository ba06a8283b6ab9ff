#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "copse/framework/results.h"
#include "copse/kernels/pairs.h"
#include "copse/kernels/regions.h"

// The two-point correlation function, from weighted pair counts. Collective.
namespace copse {

struct Correlation {
  PairCounts dd;
  PairCounts dr;
  PairCounts rr;
  Eigen::VectorXd xi;  // NaN where there are no random pairs.
};

// By Landy and Szalay's estimator: (DD - 2 DR + RR) / RR, each count as a share
// of all the pairs' weight.
Correlation Correlate(const KdTree& data, const KdTree& randoms,
                      const PairParameters& parameters,
                      const RunOptions& options = {});
Correlation Correlate(const Context& context, const Points& data,
                      const Points& randoms, const PairParameters& parameters,
                      const KernelOptions& options = {});

// Whether a bin's share of random pairs is its share of the box: every axis is
// periodic, and no bin reaches beyond half a side.
bool ShellsFitTheBox(const Space& space, const PairParameters& parameters);

// DD / RR - 1 with that share as RR, given what `CountPairs` gave for the same
// trees and parameters. Throws InputError if the shells do not fit.
Eigen::VectorXd CorrelateInBox(const KdTree& queries, const KdTree& references,
                               const PairParameters& parameters,
                               const PairCounts& pairs);

// Points, with the randoms that show where they could have been.
struct Catalog {
  KdTree data;
  std::optional<KdTree> randoms{};
};

// The counts of the randoms' pairs, which other data may use again.
struct RandomPairs {
  PairCounts all;
  RegionTotals by_region{};
  // Of the bins, the line of sight, the space, and the randoms' places, weights
  // and regions.
  std::array<std::uint64_t, 6> digests{};
};

struct TwoPointParameters {
  PairParameters bins{};
  // For the jackknife: 0, or 2 and more. Every tree then has the column
  // kRegion, with values below this.
  std::int64_t regions = 0;
  bool mean_separation = false;  // It takes a second pass over the data.
  // From an earlier measurement, in place of counting them. They are refused
  // unless they are of the same bins and randoms, and of any regions.
  const RandomPairs* rr = nullptr;
};

// What does not apply is empty. A value for each bin is laid out as in
// PairCounts.
struct TwoPoint {
  PairCounts dd;
  PairCounts dr;  // Of the first data and the second randoms.
  PairCounts rd;  // Of the first randoms and the second data.
  RandomPairs rr;
  Eigen::VectorXd mean_separation;  // On the first axis, by the data's weights.
  // It needs randoms, or shells that fit the box.
  Eigen::VectorXd xi;
  Eigen::VectorXd wp;         // With bins of pi, for each bin of r_p.
  Matrix<double> multipoles;  // With bins of mu, a row each for l = 0, 2 and 4.
  // Row k is xi without the points of region k. In a box with no randoms, a
  // pair with one point there counts half.
  Matrix<double> xi_jackknife;
  // Of wp, or of the multipoles row after row, or else of xi.
  Matrix<double> covariance;
};

// The whole measurement. Pass one catalogue twice for its own correlation, or
// two for (D1 D2 - D1 R2 - R1 D2 + R1 R2) / R1 R2. Both have randoms, or
// neither.
TwoPoint MeasureTwoPoint(const Catalog& first, const Catalog& second,
                         const TwoPointParameters& parameters,
                         const RunOptions& options = {});

}  // namespace copse
