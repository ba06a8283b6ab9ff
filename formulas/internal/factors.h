#pragma once

#include <vector>

#include "copse/formulas/internal/expression.h"

namespace copse::internal {

// A product, taken apart by what each factor reads. To multiply them in another
// order changes the rounding, so it is only for sums.
class Factors {
 public:
  explicit Factors(const Formula& product);

  // The product of the factors that read just that. It is 1 if there are none.
  Formula Reading(Reads reads) const;

  // Removes from each product those factors that read the reference alone and
  // that all have. Returns their product.
  static Formula TakeCommonWeight(std::vector<Factors>& products);

 private:
  struct Factor {
    bool operator==(const Factor& other) const {
      return AreSame(value, other.value) && divides == other.divides;
    }

    Formula value;
    bool divides;
  };

  std::vector<Factor> factors_;
};

}  // namespace copse::internal
