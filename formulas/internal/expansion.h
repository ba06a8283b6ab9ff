#pragma once

#include <optional>
#include <vector>

#include "copse/formulas/internal/derivation.h"
#include "copse/formulas/internal/moments.h"

namespace copse::internal {

// An estimate of the weighted mean of a formula over a node of references.
struct MeanEstimate {
  Formula value;  // For a block of queries.
  // No query's is greater. It may be infinite or NaN, and is for a node too.
  Formula error;
};

// Estimates by Taylor's series about the node's mean, to second order.
//
// The variables are those inputs of the formula that change from one reference
// to the next: the squared distance, offsets, coordinates and terms. The first
// order cancels in the mean. The second is half the sum of each second
// derivative, taken somewhere in the node, times the covariance of its two
// variables. So the middles of the derivatives' intervals give the estimate,
// and their half-widths bound its error.
class Expansion {
 public:
  // Collective. The formulas and the weight are lowered, and no more terms may
  // be made. The weight is 1, or a term that is never negative.
  Expansion(const std::vector<Formula>& formulas, const Formula& weight,
            Derivation& derivation);

  const Moments& moments() const { return moments_; }

  // There is none if the formulas have too many variables or no derivatives.
  std::optional<MeanEstimate> EstimateMean(const Formula& formula) const;

 private:
  struct Variable {
    Formula input;
    // A power of two near its greatest value. Derivatives are taken in this
    // unit, so that they do not underflow before the formula does.
    double unit = 1;
    Formula mean{};
    Formula deviation{};           // A bound on it, in that unit.
    Condition has_moments = true;  // They have not underflowed.
    // As a linear function of the moments' variables.
    std::vector<std::pair<int, Formula>> coefficients{};
  };

  Variable Describe(const Formula& input) const;
  Formula OffsetToMean(int axis) const;
  Formula Covariance(const Variable& a, const Variable& b) const;
  Condition IsOneImage() const;

  Derivation& derivation_;
  Moments moments_;
  std::vector<Variable> variables_;
};

}  // namespace copse::internal
