#pragma once

#include <functional>
#include <string>

#include "copse/framework/internal/answer.h"
#include "copse/framework/internal/audit.h"
#include "copse/trees/kd_tree.h"

// The rule checker, with the rule's type erased.
namespace copse::internal {

// A column's values, for the rows that this rank gave.
using ColumnDraw = std::function<Eigen::VectorXd(const ColumnName&)>;

template <auto... kColumns>
void DrawColumns(Columns<kColumns...> /*list*/, [[maybe_unused]] KdTree& tree,
                 [[maybe_unused]] const ColumnDraw& draw) {
  (tree.SetColumn(kColumns,
                  draw(kColumns.kName)
                      .template cast<typename decltype(kColumns)::Value>()),
   ...);
}

struct RuleOnTrial {
  // With no audit, as `Run` does.
  std::function<Answer(const KdTree& queries, const KdTree& references, Audit*)>
      answer;
  std::function<void(KdTree&, const ColumnDraw&)> set_columns;
  int dimensions;  // 0 for any.
  bool takes_two_sets;
};

// As `CheckRule`.
std::string TryRule(const RuleOnTrial& rule, const CheckOptions& options);

}  // namespace copse::internal
