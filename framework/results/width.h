#pragma once

#include <cstdint>

#include "copse/framework/contract/calls.h"
#include "copse/framework/result_kind.h"

// For the kinds of result whose size is given by the rule's ResultWidth().
namespace copse::internal {

inline constexpr int kMaxResultWidth = 1'000'000;

// Throws InputError for a width that is out of range. The run is refused if the
// ranks' widths differ.
int CheckedWidth(std::int64_t width, ResultSetting& setting);

template <class Rule>
consteval bool HasResultWidth() {
  // clang-format off
  COPSE_REQUIRE(CanResultWidth<Rule>(Types<>()),
      "has a Result of run-time width, so it needs `int ResultWidth() const`.")
  return true;
  // clang-format on
}

// A base for the `KindFor` of such a kind.
template <class Kind, class Rule>
struct KindWithWidth {
  using Type = Kind;
  static consteval bool Fits() { return HasResultWidth<Rule>(); }
};

}  // namespace copse::internal
