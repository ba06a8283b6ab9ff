#include "copse/formulas/internal/evaluation.h"

namespace copse::internal {
namespace {

std::vector<Formula> WithOffsets(const std::vector<Formula>& formulas,
                                 bool are_direct) {
  using enum Operation;
  const auto offset = [&](const Formula& given) {
    return are_direct ? Input(kCoordinate, PairRole::kReference, given->index) -
                            Input(kCoordinate, PairRole::kQuery, given->index)
                      : given;
  };
  return Replace(formulas, [&](const Formula& part) -> std::optional<Formula> {
    if ((part->is(kAbs) || part->is(kSquare)) && part->operands[0]->is(kOffset))
      return Apply(part->operation, {offset(part->operands[0])});
    // The addition turns -0 into 0, so that `Mirrored` is exact.
    if (part->is(kOffset)) return offset(part) + 0;
    return {};
  });
}

// A point is its own box, and its terms are their own least, greatest and sum.
std::optional<Formula> ForOneQuery(const Formula& part) {
  using enum Operation;
  if (part->role != PairRole::kQuery) return {};
  if (part->is(kHigh)) return Input(kLow, PairRole::kQuery, part->index);
  if (part->is(kSize)) return 1;
  if (part->is(kStatistic))
    return Input(kTerm, PairRole::kQuery, part->index / kStatisticsPerTerm);
  return {};
}

}  // namespace

PairProgram::PairProgram(const std::vector<Formula>& formulas)
    : direct_(WithOffsets(formulas, /*are_direct=*/true),
              Program::Shape::kPairs),
      wrapped_(WithOffsets(formulas, /*are_direct=*/false),
               Program::Shape::kPairs) {}

BoundProgram::BoundProgram(const std::vector<Formula>& bounds)
    : of_node_(bounds, Program::Shape::kOneEntry),
      of_block_(Replace(bounds, ForOneQuery), Program::Shape::kOneEntry) {}

}  // namespace copse::internal
