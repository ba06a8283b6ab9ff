#pragma once

#include "copse/framework/contract/names.h"

// CMake makes an installed library's headers system headers, in which warnings
// are hidden. The line marker undoes that for this file. The pragma keeps
// -pedantic quiet about the marker.
#pragma GCC system_header
// clang-format off
# 11 "copse/framework/contract/misspellings.h"
// clang-format on

// An optional part whose name is misspelt would just go unused, and the answer
// would be wrong. So a rule gets a warning if it has a likely misspelling and
// lacks the part itself. It is no error, as the member may be meant for
// something else.
namespace copse::internal::spelling {

// The warning never fails a build.
#pragma GCC diagnostic push
#pragma GCC diagnostic warning "-Wdeprecated-declarations"

// Each use of the macro adds an overload of `Check` for its own line.
template <int kLine>
struct Line {};
template <class Rule, int kLine>
constexpr void Check(Line<kLine> /*line*/) {}

#define COPSE_MISSPELLING(right, wrong)                                       \
  COPSE_DETECT_MEMBER(kHas_##wrong, wrong)                                    \
  COPSE_DETECT_MEMBER(kMeant_##wrong, right)                                  \
  template <class Rule>                                                       \
  [[deprecated("The rule has `" #wrong "` but no `" #right                    \
               "`, which is the name that Copse looks for.")]] constexpr void \
      Warn_##wrong() {}                                                       \
  template <class Rule>                                                       \
  constexpr void Check(Line<__LINE__> /*line*/) {                             \
    if constexpr (kHas_##wrong<Rule> && !kMeant_##wrong<Rule>)                \
      Warn_##wrong<Rule>();                                                   \
  }

inline constexpr int kFirst = __LINE__;
// NOLINTBEGIN(readability-identifier-naming)
COPSE_MISSPELLING(Finish, Finalize)
COPSE_MISSPELLING(Finish, Finalise)
COPSE_MISSPELLING(Finish, finalize)
COPSE_MISSPELLING(Finish, finalise)
COPSE_MISSPELLING(Finish, finish)
COPSE_MISSPELLING(Finish, Finished)
COPSE_MISSPELLING(Finish, Postprocess)
COPSE_MISSPELLING(Finish, PostProcess)
COPSE_MISSPELLING(Start, Init)
COPSE_MISSPELLING(Start, Initialize)
COPSE_MISSPELLING(Start, Initialise)
COPSE_MISSPELLING(Start, init)
COPSE_MISSPELLING(Start, initialize)
COPSE_MISSPELLING(Start, start)
COPSE_MISSPELLING(Start, Begin)
COPSE_MISSPELLING(self_pairs, selfPairs)
COPSE_MISSPELLING(self_pairs, SelfPairs)
COPSE_MISSPELLING(self_pairs, selfpairs)
COPSE_MISSPELLING(self_pairs, self_pair)
COPSE_MISSPELLING(self_pairs, self_pairs_)
COPSE_MISSPELLING(self_pairs, kSelfPair)
COPSE_MISSPELLING(self_pairs, include_self)
COPSE_MISSPELLING(self_pairs, includeSelf)
COPSE_MISSPELLING(Summarize, Summarise)
COPSE_MISSPELLING(Summarize, summarize)
COPSE_MISSPELLING(Summarize, summarise)
COPSE_MISSPELLING(SummarizeNodes, SummarizeNode)
COPSE_MISSPELLING(SummarizeNodes, SummariseNodes)
COPSE_MISSPELLING(SummarizeNodes, SummariseNode)
COPSE_MISSPELLING(SummarizeNodes, summarizeNodes)
COPSE_MISSPELLING(SummarizeNodes, summarize_nodes)
COPSE_MISSPELLING(StartGlobal, InitGlobal)
COPSE_MISSPELLING(StartGlobal, InitialGlobal)
COPSE_MISSPELLING(StartGlobal, StartingGlobal)
COPSE_MISSPELLING(StartGlobal, startGlobal)
COPSE_MISSPELLING(StartGlobal, start_global)
COPSE_MISSPELLING(CountingRule, CountRule)
COPSE_MISSPELLING(CountingRule, countingRule)
COPSE_MISSPELLING(CountingRule, counting_rule)
COPSE_MISSPELLING(kSymmetric, symmetric)
COPSE_MISSPELLING(kSymmetric, Symmetric)
COPSE_MISSPELLING(kSymmetric, kSymetric)
COPSE_MISSPELLING(kSymmetric, kIsSymmetric)
COPSE_MISSPELLING(kSymmetric, is_symmetric)
COPSE_MISSPELLING(kSelfContained, self_contained)
COPSE_MISSPELLING(kSelfContained, selfContained)
COPSE_MISSPELLING(kSelfContained, SelfContained)
COPSE_MISSPELLING(kSelfContained, kSelfcontained)
COPSE_MISSPELLING(kDimensions, kDimension)
COPSE_MISSPELLING(kDimensions, kDims)
COPSE_MISSPELLING(Parameters, FromParameters)
COPSE_MISSPELLING(Bound, BoundOf)
COPSE_MISSPELLING(Global, Globals)
COPSE_MISSPELLING(Postponed, PushDown)
// NOLINTEND(readability-identifier-naming)
#undef COPSE_MISSPELLING
#pragma GCC diagnostic pop

inline constexpr int kEnd = __LINE__;

template <class Rule, int kLine = kFirst>
constexpr void CheckAll() {
  Check<Rule>(Line<kLine>());
  if constexpr (kLine + 1 < kEnd) CheckAll<Rule, kLine + 1>();
}

}  // namespace copse::internal::spelling

namespace copse::internal {

template <class Rule>
consteval bool WarnOfMisspellings() {
  spelling::CheckAll<Rule>();
  return true;
}

}  // namespace copse::internal
