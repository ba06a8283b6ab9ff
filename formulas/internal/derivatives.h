#pragma once

#include <optional>

#include "copse/formulas/internal/expression.h"

namespace copse::internal {

// The derivative of a lowered formula by one of its inputs, times `unit`, with
// all other inputs held fixed. It is right wherever no condition in it or in
// the formula changes. There is none if the formula has an Atan2 of that input.
std::optional<Formula> DerivativeOf(const Formula& formula,
                                    const Formula& input, double unit);

}  // namespace copse::internal
