#include "copse/formulas/internal/support.h"

namespace copse::internal {

Condition SupportOfValues(Derivation& derivation) {
  using enum Operation;
  const auto is_of_one_point = [](const Formula& part) {
    return part->reads_one_point();
  };
  const std::vector<Formula> parts =
      PartsOf(derivation.values(), is_of_one_point);
  const std::vector<Formula> lowered = derivation.terms().Extract(parts);
  FormulaMap<ValueRange> ranges;
  FormulaMap<Condition> supports;

  const auto support_of = [&](const Formula& part) -> Condition {
    if (part->is_constant()) return part->number != 0;
    if (part->reads_one_point() || part->operands.empty()) return true;
    const Formula& a = part->operands.front();
    const Formula& b = part->operands.back();
    switch (part->operation) {
      case kAdd:
      case kSubtract:
        return supports.at(a) || supports.at(b);
      case kMultiply:
        // 0 times infinity would be NaN.
        return (supports.at(a) || !ranges.at(b).is_finite()) &&
               (supports.at(b) || !ranges.at(a).is_finite());
      case kDivide: {
        const ValueRange& divisor = ranges.at(b);
        return supports.at(a) || divisor.may_be_nan ||
               (divisor.least <= 0 && divisor.most >= 0);
      }
      case kNegate:
      case kSquare:
      case kAbs:
      case kSqrt:
        return supports.at(a);
      case kPow:
        return supports.at(a) || !(b->is_constant() && b->number > 0);
      case kMin:
      case kMax:
        return Select(part->is(kMin) ? a < b : a > b, supports.at(a),
                      supports.at(b));
      case kSelect:
        return Select(Condition::Of(a), supports.at(part->operands[1]),
                      supports.at(b));
      default:
        return GivesCondition(part->operation) ? Condition::Of(part) : true;
    }
  };
  for (std::size_t i = 0; i < parts.size(); ++i) {
    ranges.emplace(
        parts[i],
        derivation.IntervalOf(lowered[i], /*keeps_ties=*/false).range);
    supports.emplace(parts[i], support_of(parts[i]));
  }
  Condition any = false;
  for (const Formula& value : derivation.values())
    any = any || supports.at(value);
  return any;
}

}  // namespace copse::internal
