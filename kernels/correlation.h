#pragma once

#include "copse/kernels/pairs.h"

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

// Whether a bin's share of random pairs is its shell's share of the box: every
// axis is periodic, and no edge is beyond half the shortest side.
bool ShellsFitTheBox(const Space& space, const PairParameters& parameters);

// DD / RR - 1 with that share as RR, given what `CountPairs` gave for the same
// trees and parameters. Throws InputError if the shells do not fit.
Eigen::VectorXd CorrelateInBox(const KdTree& queries, const KdTree& references,
                               const PairParameters& parameters,
                               const PairCounts& pairs);

}  // namespace copse
