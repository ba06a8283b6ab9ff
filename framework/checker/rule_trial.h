#pragma once

#include <functional>
#include <string>

#include "copse/framework/checker/answer.h"
#include "copse/framework/checker/audit.h"
#include "copse/framework/checker/trial_case.h"

// The rule checker, with the rule's type erased.
namespace copse::internal {

struct RuleOnTrial {
  // Runs the rule under the audit. Without one, it runs as it does in `Run`.
  std::function<Answer(const TrialTrees&, Audit*)> answer;
  RuleNeeds needs;
};

// As `CheckRule`.
std::string TryRule(const RuleOnTrial& rule, const CheckOptions& options);

}  // namespace copse::internal
