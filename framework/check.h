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

// Compares the rule with brute force on small, awkward sets of points that are
// generated from a seed. It tries many leaf sizes, open space, a periodic box
// and the sphere. If the rule sets kAnyMetric, it tries two other metrics too.
// It uses up to four ranks, but runs them as threads of this process, so it
// needs no context and no MPI.
//
// Returns an empty string if the answers agree. Otherwise it returns a report
// that shows the wrong verdict on a small input:
//
//   EXPECT_EQ(copse::CheckRule(MyRule{copse::Radius(0.2)}), "");
//
// `view` turns the result of `Run` into what is compared, and may return a
// number or a vector of numbers. You need it if the rule's Global is not made
// of numbers.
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
