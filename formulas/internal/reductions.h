#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "copse/formulas/formula.h"
#include "copse/formulas/over_options.h"
#include "copse/framework/results.h"
#include "copse/trees/kd_tree.h"

// The reductions, once their lambdas have become formulas. All are collective.
// Each has a source file with its rule, which is compiled once for all
// formulas.
namespace copse::internal {

struct KeptReferences;
std::shared_ptr<KeptReferences> NewKeptReferences();

struct PairSelection {
  KeptReferences* kept_if_used() const {
    return keeps && queries != references ? kept.get() : nullptr;
  }

  KdTree queries;
  KdTree references;
  OverOptions options;
  Condition condition = true;
  std::shared_ptr<KeptReferences> kept = NewKeptReferences();
  bool keeps = false;
};

struct FormulaAxis {
  Formula value;
  std::vector<double> edges;
};

Eigen::VectorX<std::int64_t> CountOver(const PairSelection& pairs);

Lists<Eigen::VectorXd> ListOver(const PairSelection& pairs,
                                const Formula& value);

Eigen::VectorX<std::int64_t> LinkOver(const PairSelection& pairs);

Neighbors SmallestOver(const PairSelection& pairs, std::int64_t k,
                       const Formula& key);

Matrix<double> SumOver(const PairSelection& pairs,
                       const std::vector<Formula>& values,
                       const SumOptions& options);

BinTotals HistogramOver(const PairSelection& pairs,
                        const std::vector<FormulaAxis>& axes,
                        const std::optional<Formula>& weight);

}  // namespace copse::internal
