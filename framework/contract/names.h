#pragma once

#include <type_traits>

// Finds out whether a class has a member of some name, whatever its signature.
// A method with the wrong parameters is then an error, and is never passed over
// in silence.
namespace copse::internal {

// If the class has the probe's member too, the name is ambiguous here.
template <class Class, class Probe>
struct BesideProbe : Class, Probe {};

// Defines the constant `Constant<Class>`, which tells whether the class has a
// member called `name`.
#define COPSE_DETECT_MEMBER(Constant, name)     \
  struct Constant##Probe {                      \
    void name();                                \
  };                                            \
  template <class Class>                        \
  inline constexpr bool Constant = !requires {  \
    &BesideProbe<Class, Constant##Probe>::name; \
  };

}  // namespace copse::internal
