#pragma once

#include <cstdint>

#include "copse/base/lanes.h"

namespace copse::internal {

enum class PairRole : std::uint8_t { kQuery, kReference };

// What a part of a formula does. A condition is the number 0 or 1.
enum class Operation : std::uint8_t {
  kConstant,

  // What a user's formula reads of a pair.
  kSquaredDistance,
  kDistance,
  kOffset,
  kCoordinate,
  kId,
  kColumn,

  // What the last two become: see sources.h, and then terms.h.
  kSource,
  kTerm,

  // What a bound reads of two nodes, or of a block and a node.
  kMinSquared,
  kMaxSquared,
  kMinOffset,
  kMaxOffset,
  kMinSeparation,
  kMaxSeparation,
  kLow,
  kHigh,
  kSize,
  kStatistic,
  kBound,

  // From here on, they have operands.
  kWideInteger,  // The exact sum of two doubles. Only a source resolves it.
  kBroadcast,    // From one number to all lanes. Only a program has it.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kNegate,
  kSquare,
  kAbs,
  kSqrt,
  kArc,  // The distance on the sphere, from its `squared()`.
  kMin,
  kMax,
  kExp,
  kRoughExp,  // Of the product of its two operands.
  kLog,
  kPow,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kAtan2,
  kSelect,

  // From here on, they give conditions.
  kLess,
  kLessOrEqual,
  kEqual,
  kAnd,
  kOr,
  kNot,
};

// Whether an operand that is NaN makes the result NaN.
inline bool PassesOnNan(Operation operation) {
  using enum Operation;
  return operation != kMin && operation != kMax && operation != kPow &&
         operation < kSelect;
}

inline bool GivesCondition(Operation operation) {
  return operation >= Operation::kLess;
}

}  // namespace copse::internal
