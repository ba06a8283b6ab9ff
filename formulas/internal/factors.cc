#include "copse/formulas/internal/factors.h"

#include <algorithm>

namespace copse::internal {

Factors::Factors(const Formula& product) {
  using enum Operation;
  // Parts that are used again and again could otherwise give very many.
  constexpr std::size_t kMostFactors = 64;
  std::vector<Factor> waiting = {{product, false}};
  while (!waiting.empty()) {
    const auto [value, divides] = waiting.back();
    waiting.pop_back();
    const bool may_split = value->reads == kReadsBoth &&
                           factors_.size() + waiting.size() < kMostFactors;
    if (may_split && (value->is(kMultiply) || value->is(kDivide))) {
      waiting.push_back({value->operands[1], divides != value->is(kDivide)});
      waiting.push_back({value->operands[0], divides});
    } else if (may_split && value->is(kNegate)) {
      factors_.push_back({-1, false});
      waiting.push_back({value->operands[0], divides});
    } else {
      factors_.push_back({value, divides});
    }
  }
}

Formula Factors::Reading(Reads reads) const {
  Formula product = 1;
  for (const bool divides : {false, true}) {
    for (const Factor& factor : factors_) {
      if (factor.value->reads != reads || factor.divides != divides) continue;
      product = divides ? product / factor.value : product * factor.value;
    }
  }
  return product;
}

Formula Factors::TakeCommonWeight(std::vector<Factors>& products) {
  Factors common(1);
  for (const Factor& factor : std::vector(products[0].factors_)) {
    const auto has_it = [&](const Factors& product) {
      return std::ranges::count(product.factors_, factor) > 0;
    };
    if (factor.value->reads != kReadsReference ||
        !std::ranges::all_of(products, has_it))
      continue;
    common.factors_.push_back(factor);
    for (Factors& product : products)
      product.factors_.erase(std::ranges::find(product.factors_, factor));
  }
  return common.Reading(kReadsReference);
}

}  // namespace copse::internal
