#pragma once

#include <functional>
#include <string>

#include "copse/framework/check_options.h"
#include "copse/framework/internal/answer.h"
#include "copse/framework/internal/rule_trial.h"
#include "copse/framework/run.h"

namespace copse {

// Runs the rule against brute force on awkward seeded points in the unit cube,
// with many leaf sizes and on up to four ranks, which are threads of this
// process. It needs no context and no MPI.
//
// Returns nothing if they agree, and else a report of the wrong verdict on a
// small input:
//
//   EXPECT_EQ(copse::CheckRule(MyRule{copse::Radius(0.2)}), "");
//
// `view` turns what `Run` returns into what is compared. It is needed where a
// Global is not made of numbers, and may give a number or a vector of them.
template <class Rule, class View = std::identity>
std::string CheckRule(const Rule& rule, const CheckOptions& options = {},
                      View view = {}) {
  if constexpr (internal::IsValidRule<Rule>()) {
    const auto answer = [&](const KdTree& queries, const KdTree& references,
                            internal::Audit* audit) {
      internal::Untuned trust;
      const internal::Trees trees{queries, references};
      return internal::AnswerOf(
          queries.context(),
          view(audit != nullptr ? internal::Execute(rule, trees, {}, *audit)
                                : internal::Execute(rule, trees, {}, trust)));
    };
    const auto set_columns = [](KdTree& tree,
                                const internal::ColumnDraw& draw) {
      internal::DrawColumns(internal::QueryColumnsOf<Rule>(), tree, draw);
      internal::DrawColumns(internal::ReferenceColumnsOf<Rule>(), tree, draw);
    };
    return internal::TryRule(
        {answer, set_columns, internal::FixedDimensions<Rule>(),
         !internal::kLinks<Rule>},
        options);
  } else {
    return {};
  }
}

}  // namespace copse
