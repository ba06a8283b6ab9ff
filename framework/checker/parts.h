#pragma once

#include <string>
#include <vector>

#include "copse/framework/contract/traits.h"

namespace copse::internal {

// The names of the parts that the engine uses in this rule. A part that must
// come with another, as Combine does with Global, is not listed.
template <class Rule>
std::vector<std::string> PartsOf(const Rule& rule) {
  const std::initializer_list<std::pair<const char*, bool>> all = {
      {"Result", kHasResult<Rule>},
      {"Record", kHasRecord<Rule>},
      {"Global", kHasGlobal<Rule>},
      {"Bound", kHasBound<Rule>},
      {"Postponed", kHasPostponed<Rule>},
      {"QueryColumns", kHasQueryColumns<Rule>},
      {"ReferenceColumns", kHasReferenceColumns<Rule>},
      {"QueryStat", kHasQueryStat<Rule>},
      {"ReferenceStat", kHasReferenceStat<Rule>},
      {"Score", true},
      {"BestKey", OrdersByKey<Rule>},
      {"BaseCase", kDeclaresBaseCase<Rule>},
      {"LeafCase", kDeclaresLeafCase<Rule>},
      {"ScalarCase", kDeclaresScalarCase<Rule>},
      {"BaseCaseRadius", kDeclaresBaseCaseRadius<Rule>},
      {"Summarize", kDeclaresSummarize<Rule>},
      {"SummarizeNodes", kDeclaresSummarizeNodes<Rule>},
      {"SummarizeNodePairs", kDeclaresSummarizeNodePairs<Rule>},
      {"Start", kDeclaresStart<Rule>},
      {"Finish", kDeclaresFinish<Rule>},
      {"StartGlobal", kHasGlobal<Rule> && kDeclaresStartGlobal<Rule>},
      {"CountingRule", kHasRecord<Rule> && kDeclaresCountingRule<Rule>},
      {"Parameters", kDeclaresParameters<Rule>},
      {"self_pairs", CountsSelfPairs(rule)},
      {"kDimensions", FixedDimensions<Rule>() != kAnyDimensions},
      {"kSymmetric", kIsSymmetric<Rule>},
      {"kSelfContained", kIsSelfContained<Rule>},
      {"kAnyMetric", kTakesAnyMetric<Rule>}};
  std::vector<std::string> found;
  for (const auto& [name, is_found] : all) {
    if (is_found) found.emplace_back(name);
  }
  return found;
}

}  // namespace copse::internal
