#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "copse/framework/check_options.h"
#include "copse/trees/kd_tree.h"

// The inputs on which the checker tries a rule.
namespace copse::internal {

inline constexpr std::int64_t kMostTrialPoints = 200;

// Gives a column's values, with a row for each point that this rank gave.
using ColumnDraw = std::function<Matrix<double>(const ColumnName&)>;

template <auto... kColumns>
void DrawColumns(Columns<kColumns...> /*list*/, [[maybe_unused]] KdTree& tree,
                 [[maybe_unused]] const ColumnDraw& draw) {
  (tree.SetColumn(kColumns,
                  draw(kColumns.kName)
                      .template cast<typename decltype(kColumns)::Element>()),
   ...);
}

// What a rule needs of its input, and what it can take.
struct RuleNeeds {
  std::function<void(KdTree&, const ColumnDraw&)> set_columns;
  int dimensions;  // 0 for any.
  bool takes_two_sets;
  bool takes_the_sphere;
  bool takes_other_metrics;
};

// Some rows of a seeded set. A row keeps its columns' values when others are
// dropped.
struct TrialSet {
  Matrix<double> points;
  std::uint64_t seed;
  std::vector<int> rows;
};

struct TrialCase {
  TreeOptions tree;
  // How far, in units of the points' spread, their coordinates are from 0.
  double remoteness = 0;
  std::vector<TrialSet> sets{};  // The references, and then any queries.
};

struct TrialTrees {
  KdTree queries;
  KdTree references;
};

class TrialCases {
 public:
  TrialCases(const RuleNeeds& needs, const CheckOptions& options)
      : needs_(needs), options_(options) {}

  // Sizes rise with the number, so the first case that fails is a small one.
  TrialCase Draw(int number) const;
  // Collective.
  TrialTrees Build(const Context& context, const TrialCase& trial) const;

  // These two need a case to have been built on one rank.
  std::string Describe(const TrialCase& trial) const;
  void RefuseUnknownColumns() const;

 private:
  KdTree Build(const Context& context, const TrialSet& set,
               const TreeOptions& options) const;
  Eigen::RowVectorXd ValuesOf(const ColumnName& column, const TrialSet& set,
                              int row) const;

  const RuleNeeds& needs_;
  const CheckOptions& options_;
  mutable std::map<std::string_view, ColumnName>
      columns_;  // Those seen so far.
};

}  // namespace copse::internal
