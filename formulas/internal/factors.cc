#include "copse/formulas/internal/factors.h"

#include <algorithm>

namespace copse::internal {
namespace {

// Parts that are used again and again could otherwise give very many.
constexpr int kMostFactors = 64;
// The movable factors of one side together scale a product by at most this.
constexpr double kMostScale = 1e50;

Formula MapFactors(const Formula& product,
                   const std::function<Formula(const Factor&)>& replace,
                   int& budget) {
  using enum Operation;
  if (product->reads != kReadsBoth || --budget < 0 ||
      !(product->is(kMultiply) || product->is(kDivide) || product->is(kNegate)))
    return replace({product});
  const Formula first = MapFactors(product->operands.front(), replace, budget);
  const Formula& last = product->operands.back();
  if (product->is(kNegate)) return -first;
  return product->is(kDivide) ? first / replace({last, true})
                              : first * MapFactors(last, replace, budget);
}

}  // namespace

Formula MapFactors(const Formula& product,
                   const std::function<Formula(const Factor&)>& replace) {
  int budget = kMostFactors;
  return MapFactors(product, replace, budget);
}

std::vector<Factor> MovableFactors(const Formula& product, Reads reads,
                                   const Terms& terms) {
  std::vector<Factor> movable;
  double scale = 1;
  MapFactors(product, [&](const Factor& factor) {
    if (factor.value->reads != reads) return factor.value;
    const ValueRange range = terms.RangeOf(ProductOf({factor}));
    const double own = Max(range.magnitude(), 1 / range.magnitude());
    if (range.is_finite() && scale * own <= kMostScale) {
      scale *= own;
      movable.push_back(factor);
    }
    return factor.value;
  });
  return movable;
}

Formula Without(const Formula& product, std::vector<Factor> factors) {
  return MapFactors(product, [&](const Factor& factor) -> Formula {
    const auto found = std::ranges::find(factors, factor);
    if (found == factors.end()) return factor.value;
    factors.erase(found);
    return 1;
  });
}

Formula ProductOf(const std::vector<Factor>& factors) {
  Formula product = 1;
  for (const auto& [value, divides] : factors)
    product = divides ? product / value : product * value;
  return product;
}

}  // namespace copse::internal
