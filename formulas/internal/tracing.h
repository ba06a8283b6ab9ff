#pragma once

#include <ranges>
#include <type_traits>
#include <vector>

#include "copse/formulas/pair.h"

// Turns what a user gives a reduction into formulas. A lambda is called once,
// with a FormulaPair. What cannot be a formula gets one compile error.
namespace copse::internal {

struct NoFormula {};

template <class Given>
auto Traced(const Given& given, const FormulaPair& pair) {
  if constexpr (Operand<Given> || Truth<Given> || std::ranges::range<Given>) {
    return given;
  } else if constexpr (!requires { given(pair); }) {
    return NoFormula();
  } else if constexpr (std::is_void_v<decltype(given(pair))>) {
    return NoFormula();
  } else {
    return given(pair);
  }
}

template <class Given>
using TracedType = decltype(Traced(std::declval<const Given&>(),
                                   std::declval<const FormulaPair&>()));

// A condition counts as 0 or 1.
template <class T>
concept OneNumber = Operand<T> || Truth<T>;

template <OneNumber T>
Formula AsNumber(const T& value) {
  if constexpr (std::is_same_v<T, Condition>) {
    return value.indicator();
  } else {
    return value;
  }
}

template <class Given>
Condition TraceCondition(const Given& given, const FormulaPair& pair) {
  if constexpr (Truth<TracedType<Given>>) {
    return Traced(given, pair);
  } else {
    static_assert(Truth<TracedType<Given>>,
                  "Where takes a condition, such as `[](const auto& pair) { "
                  "return pair.distance <= 0.5; }`.");
    return false;
  }
}

template <class Given>
Formula TraceNumber(const Given& given, const FormulaPair& pair) {
  if constexpr (OneNumber<TracedType<Given>>) {
    return AsNumber(Traced(given, pair));
  } else {
    static_assert(OneNumber<TracedType<Given>>,
                  "This formula must give a number, such as `[](const auto& "
                  "pair) { return pair.distance.value(); }`. A sum may also "
                  "give a std::array or a std::vector of numbers.");
    return {};
  }
}

template <class Given>
inline constexpr bool kHasComponents = requires {
  requires OneNumber<std::ranges::range_value_t<TracedType<Given>>>;
};

template <class Given>
std::vector<Formula> TraceComponents(const Given& given,
                                     const FormulaPair& pair) {
  if constexpr (kHasComponents<Given>) {
    std::vector<Formula> components;
    for (const auto& component : Traced(given, pair))
      components.push_back(AsNumber(component));
    return components;
  } else {
    return {TraceNumber(given, pair)};
  }
}

}  // namespace copse::internal
