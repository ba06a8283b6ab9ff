#pragma once

#include <algorithm>
#include <iterator>
#include <ranges>
#include <type_traits>
#include <vector>

#include "copse/formulas/pair.h"

// Turns what a user gives a reduction into formulas. A lambda is called once,
// with a FormulaPair. What cannot be a formula gets one compile error.
namespace copse::internal {

struct NoFormula {};

template <class Given>
auto Traced(Given given, const FormulaPair& pair) {
  if constexpr (Operand<Given>) {
    return given;
  } else if constexpr (std::ranges::range<Given>) {
    // Plain numbers here would be a slip: a column's name, or its values.
    if constexpr (Recorded<std::ranges::range_value_t<Given>>) {
      return given;
    } else {
      return NoFormula();
    }
  } else if constexpr (std::is_pointer_v<Given> &&
                       !std::is_function_v<std::remove_pointer_t<Given>>) {
    return NoFormula();
  } else if constexpr (requires {
                         requires std::is_void_v<decltype(given(pair))>;
                       }) {
    return NoFormula();
  } else {
    return given(pair);  // A formula is `[](const auto& pair) { return ...; }`.
  }
}

template <class Value>
Condition AsTest(const Value& value) {
  static_assert(Truth<Value>,
                "Where takes a condition, such as `[](const auto& pair) { "
                "return pair.distance <= 0.5; }`.");
  if constexpr (Truth<Value>) return value;
  return false;
}

template <class Value>
Formula AsNumber(const Value& value) {
  static_assert(
      Operand<Value>,
      "This formula must give a number, such as `[](const auto& pair) "
      "{ return pair.reference[kMass]; }`, where the column was set on "
      "the tree. A sum may also give a std::array or a std::vector of "
      "numbers.");
  if constexpr (Operand<Value>) return value;
  return {};
}

template <class Value>
std::vector<Formula> AsComponents(const Value& value) {
  if constexpr (std::ranges::range<Value>) {
    std::vector<Formula> components;
    std::ranges::transform(value, std::back_inserter(components),
                           [](const auto& one) { return AsNumber(one); });
    return components;
  } else {
    return {AsNumber(value)};
  }
}

}  // namespace copse::internal
