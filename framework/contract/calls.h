#pragma once

#include <type_traits>
#include <utility>

#include "copse/framework/contract/view_types.h"

// Tells whether a call of a rule's method would compile, so that a mistake is
// one short error and not a long one from inside the traversal.
namespace copse::internal {

template <class... T>
struct Types {};

// The list with T at its end, unless T is Absent.
template <class T, class... Listed>
auto With(Types<Listed...> /*list*/)
    -> std::conditional_t<std::is_same_v<T, Absent>, Types<Listed...>,
                          Types<Listed..., T&>>;

// Only a deduced reference takes it.
struct Uncopyable {
  Uncopyable(const Uncopyable&) = delete;
};

// Whether the method takes one of its outputs, the arguments that are not
// const, by value. What it wrote there would be lost in silence.
template <class Call, class... Before>
consteval bool CopiesAnOutput(Types<Before...> /*seen*/, Types<> /*rest*/) {
  return false;
}
template <class Call, class... Before, class Next, class... After>
consteval bool CopiesAnOutput(Types<Before...> /*seen*/,
                              Types<Next&, After...> /*rest*/) {
  if constexpr (!std::is_const_v<Next>) {
    if constexpr (Call::template kCompiles<Before..., Next&&, After...>) {
      if (!Call::template kCompiles<Before..., Uncopyable&, After...>)
        return true;
    }
  }
  return CopiesAnOutput<Call>(Types<Before..., Next&>(), Types<After...>());
}

// Can##Name<Rule>(Types<...>()) tells whether the call compiles, and copies no
// output.
#define COPSE_CALLABLE(Name)                                        \
  template <class Rule>                                             \
  struct Name##Call {                                               \
    template <class... Argument>                                    \
    static constexpr bool kCompiles = requires(const Rule& rule) {  \
      rule.Name(std::declval<Argument>()...);                       \
    };                                                              \
  };                                                                \
  template <class Rule, class... Argument>                          \
  consteval bool Can##Name(Types<Argument...> arguments) {          \
    return Name##Call<Rule>::template kCompiles<Argument...> &&     \
           !CopiesAnOutput<Name##Call<Rule>>(Types<>(), arguments); \
  }
COPSE_CALLABLE(Score)
COPSE_CALLABLE(BaseCase)
COPSE_CALLABLE(LeafCase)
COPSE_CALLABLE(ScalarCase)
COPSE_CALLABLE(Summarize)
COPSE_CALLABLE(SummarizeNodes)
COPSE_CALLABLE(SummarizeNodePairs)
COPSE_CALLABLE(PushDown)
COPSE_CALLABLE(Apply)
COPSE_CALLABLE(BoundOf)
COPSE_CALLABLE(Start)
COPSE_CALLABLE(Finish)
COPSE_CALLABLE(ResultWidth)
COPSE_CALLABLE(StartGlobal)
COPSE_CALLABLE(Combine)
COPSE_CALLABLE(LeafStat)
COPSE_CALLABLE(MergeStats)
COPSE_CALLABLE(QueryStatWidth)
COPSE_CALLABLE(ReferenceStatWidth)
COPSE_CALLABLE(CountingRule)
#undef COPSE_CALLABLE

// In a consteval function that returns bool: reports a broken clause once, and
// skips the clauses after it.
#define COPSE_REQUIRE(condition, message)                   \
  if constexpr (constexpr bool kMet = (condition); !kMet) { \
    static_assert(kMet, "The rule " message);               \
    return false;                                           \
  } else

}  // namespace copse::internal
