#pragma once

#include <functional>
#include <string>
#include <type_traits>

#include "copse/framework/check_options.h"
#include "copse/framework/checker/answer.h"
#include "copse/framework/checker/parts.h"
#include "copse/framework/checker/rule_trial.h"
#include "copse/framework/run.h"

namespace copse {

// Runs the rule against brute force on small seeded sets of awkward points. It
// tries many leaf sizes, open space, a box and the sphere, and two other
// metrics if the rule sets kAnyMetric. It uses up to four ranks, which are
// threads of this process, so it needs no context and no MPI.
//
// Returns an empty string if they agree, and else a report of the wrong verdict
// on a small input:
//
//   EXPECT_EQ(copse::CheckRule(MyRule{copse::Radius(0.2)}), "");
//
// `view` turns what `Run` returns into what is compared. It is needed where a
// Global is not made of numbers, and may give a number or a vector of them.
template <class RuleArg, class View = std::identity>
std::string CheckRule(const RuleArg& rule_arg, const CheckOptions& options = {},
                      View view = {}) {
  using namespace internal;  // NOLINT(google-build-using-namespace)
  if constexpr (IsValidRule<RuleArg>()) {
    using Rule = RuleTypeIn<RuleArg>;
    constexpr bool kTriesMetrics =
        std::is_same_v<MetricTypeIn<RuleArg>, TreeMetric>;
    if (options.parts != nullptr) *options.parts = PartsOf(RuleIn(rule_arg));

    const auto answer = [&](const TrialTrees& trees, Audit* audit) {
      const RunOptions defaults;
      const Request request{"Run", defaults};
      const auto run = [&](auto& mode) {
        return Execute(rule_arg, trees.queries, trees.references, request,
                       mode);
      };
      QuickToCompile mode;
      return AnswerOf(trees.queries.context(),
                      view(audit != nullptr ? run(*audit) : run(mode)));
    };
    const auto set_columns = [](KdTree& tree, const ColumnDraw& draw) {
      DrawColumns(QueryColumnsOf<Rule>(), tree, draw);
      DrawColumns(ReferenceColumnsOf<Rule>(), tree, draw);
    };
    return TryRule(
        {.answer = answer,
         .needs = {.set_columns = set_columns,
                   .dimensions = FixedDimensions<Rule>(),
                   .takes_two_sets = !kNeedsOneSet<KindOf<Rule>>,
                   .takes_the_sphere =
                       kTriesMetrics ||
                       std::is_same_v<MetricTypeIn<RuleArg>, Euclidean>,
                   .takes_other_metrics = kTriesMetrics}},
        options);
  } else {
    return {};
  }
}

}  // namespace copse
