#pragma once

#include "copse/formulas/internal/derivation.h"

namespace copse::internal {

// Adds up function(value) over the pairs of a batch.
template <class Function>
Reals SumOfBatch(const PairBatch& batch, Entries values, Function function) {
  // Two sums, so that an addition need not wait for the one before.
  std::array<Reals, 2> sums = {0, 0};
  const auto add_all = [&](auto term) {
    int i = 0;
    for (; i + 1 < batch.size; i += 2)
      sums = {sums[0] + term(i), sums[1] + term(i + 1)};
    if (i < batch.size) sums[0] += term(i);
  };
  if (batch.has_all_lanes) {
    add_all([&](int i) { return function(values[i]); });
  } else {
    add_all(
        [&](int i) { return Select(batch.lanes[i], function(values[i]), 0); });
  }
  return sums[0] + sums[1];
}

// The least node for which a summary of so many steps may pay.
inline std::int64_t FewestToSummarize(int summary_steps,
                                      const PairProgram& values) {
  constexpr int kStepsOfAnyPair = 6;
  constexpr int kCostOfBoundStep = 5;  // In steps of a pair, as measured.
  return kCostOfBoundStep * summary_steps / (values.steps() + kStepsOfAnyPair);
}

// Collective. These take a derivation whose values are the sum's components.
Matrix<double> SumToRounding(Derivation& derivation);
Matrix<double> SumWithinTolerance(Derivation& derivation, double tolerance);

}  // namespace copse::internal
