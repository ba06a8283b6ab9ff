#pragma once

#include <functional>
#include <vector>

#include "copse/formulas/internal/terms.h"

// A sum over a node is much simpler if the factors that read one point are
// taken out of the product. That changes the rounding, so it is only for sums.
namespace copse::internal {

struct Factor {
  bool operator==(const Factor& other) const {
    return AreSame(value, other.value) && divides == other.divides;
  }

  Formula value;
  bool divides = false;
};

// The product with each factor's value replaced. They stay grouped as they
// were, and a divisor is one factor.
Formula MapFactors(const Formula& product,
                   const std::function<Formula(const Factor&)>& replace);

// Collective. Those factors of a resolved product that read just that, and
// whose size is so moderate that the rest will not overflow or underflow
// without them.
std::vector<Factor> MovableFactors(const Formula& product, Reads reads,
                                   const Terms& terms);

Formula Without(const Formula& product, std::vector<Factor> factors);

// It is 1 if there are none.
Formula ProductOf(const std::vector<Factor>& factors);

}  // namespace copse::internal
