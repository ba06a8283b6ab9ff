#include "copse/formulas/internal/terms.h"

#include <algorithm>
#include <cmath>

#include "copse/comm/collectives.h"
#include "copse/comm/threads.h"
#include "copse/formulas/internal/program.h"
#include "copse/framework/rows.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kPointsPerTask = 1 << 13;

PairRole RoleOf(const Formula& formula) {
  return formula->reads == kReadsQuery ? PairRole::kQuery
                                       : PairRole::kReference;
}

Formula AsOfReference(const Formula& formula) {
  return RoleOf(formula) == PairRole::kQuery ? Mirrored(formula) : formula;
}

ValueRange Merged(const ValueRange& a, const ValueRange& b) {
  return {Min(a.least, b.least), Max(a.most, b.most),
          a.may_be_nan || b.may_be_nan, a.is_unsigned && b.is_unsigned};
}

// Collective. The range of each column over all ranks.
template <class Table>
std::vector<ValueRange> RangesOf(const Context& context, const Table& table) {
  std::vector<ValueRange> ranges(table.cols(),
                                 {kInfinity, -kInfinity, false, true});
  for (int column = 0; column < table.cols(); ++column) {
    const auto range_of = [&](std::int64_t begin, std::int64_t end) {
      ValueRange range = ranges[column];
      for (const double value : table.col(column).segment(begin, end - begin)) {
        range = Merged({value, value, std::isnan(value), !std::signbit(value)},
                       range);
      }
      return range;
    };
    for (const ValueRange& range :
         MapRanges(context, table.rows(), kPointsPerTask, range_of)) {
      ranges[column] = Merged(range, ranges[column]);
    }
  }
  ranges = AllReduce(context, ranges, Merged);
  for (ValueRange& range : ranges) {
    if (range.least > range.most) range.least = range.most = 0;
  }
  return ranges;
}

// Each lane has a point of its own here.
void EvaluateRange(const Program& program,
                   const std::vector<PointValues>& sources, std::int64_t begin,
                   std::int64_t end, double* values) {
  constexpr std::int64_t kAtOnce = std::int64_t{kBatch} * kLanes;
  Reals* const workspace = WorkspaceOf(program.workspace_size());
  for (std::int64_t at = begin; at < end; at += kAtOnce) {
    const int points = static_cast<int>(Min(end - at, kAtOnce));
    for (std::size_t i = 0; i < sources.size(); ++i) {
      auto* lanes =
          reinterpret_cast<double*>(workspace + program.loads()[i].offset);
      for (int point = 0; point < points; ++point)
        lanes[point] = sources[i][at + point];
    }
    program.Run(workspace, (points + kLanes - 1) / kLanes);
    std::copy_n(
        reinterpret_cast<const double*>(program.Output(workspace, 0).first),
        points, values + at);
  }
}

}  // namespace

std::vector<Formula> Terms::Extract(const std::vector<Formula>& formulas) {
  return Replace(formulas, [&](const Formula& part) -> std::optional<Formula> {
    if (!part->reads_one_point() || part->is(Operation::kCoordinate)) return {};
    return TermOf(part);
  });
}

Formula Terms::TermOf(const Formula& formula) {
  const PairRole role = RoleOf(formula);
  std::vector<Term>& terms = terms_[SideOf(role)];
  const Formula key = AsOfReference(formula);
  const auto index =
      std::ranges::find_if(
          terms,
          [&](const Term& term) { return AreSame(term.of_reference, key); }) -
      terms.begin();
  if (index == std::ssize(terms)) terms.push_back(Evaluate(formula));
  return Input(Operation::kTerm, role, static_cast<int>(index));
}

ValueRange Terms::RangeOf(const Formula& formula) const {
  const Formula key = AsOfReference(formula);
  for (const Term& term : ListOf(RoleOf(formula))) {
    if (AreSame(term.of_reference, key)) return term.range;
  }
  return Evaluate(formula).range;
}

Terms::Term Terms::Evaluate(const Formula& formula) const {
  const KdTree& tree = sources_.tree(RoleOf(formula));
  const Context& context = tree.context();
  Term term{AsOfReference(formula), {}, {}};
  RequireMemory(context,
                static_cast<double>(tree.owned_points()) * sizeof(double),
                "a term of the formula");
  Together(context, [&] {
    const Program program({term.of_reference}, Program::Shape::kPoints);
    std::vector<PointValues> sources;
    for (const Load& load : program.loads())
      sources.push_back(
          sources_.Find(load.operation, RoleOf(formula), load.index));
    term.values = Unfilled<Eigen::VectorXd>(tree.owned_points(), 1);
    ForRanges(context, tree.owned_points(), kPointsPerTask,
              [&](auto begin, auto end) {
                EvaluateRange(program, sources, begin, end, term.values.data());
              });
  });
  term.range = RangesOf(context, term.values)[0];
  return term;
}

const std::vector<ValueRange>& Terms::BoxOf(PairRole role) {
  const KdTree& tree = sources_.tree(role);
  std::vector<ValueRange>& box =
      boxes_[tree == sources_.tree(PairRole::kQuery) ? 0 : 1];
  if (box.empty()) box = RangesOf(tree.context(), tree.owned_coordinates());
  return box;
}

double Terms::LongestOffset(int axis) {
  const ValueRange& from = BoxOf(PairRole::kQuery)[axis];
  const ValueRange& to = BoxOf(PairRole::kReference)[axis];
  const std::vector<double> sides =
      sources_.tree(PairRole::kQuery).space().sides();
  return Max(Max(to.most - from.least, from.most - to.least),
             sides.empty() ? 0 : sides[axis] / 2);
}

Interval Terms::IntervalOf(const Formula& input) {
  using enum Operation;
  const PairRole role = input->role;
  const int index = input->index;
  if (input->is(kCoordinate)) {
    return {Input(kLow, role, index), Input(kHigh, role, index), false,
            BoxOf(role)[index]};
  }
  if (input->is(kOffset)) {
    const double longest = LongestOffset(index);
    return {Input(kMinOffset, role, index),
            Input(kMaxOffset, role, index),
            false,
            {-longest, longest, false}};
  }
  if (input->is(kSquaredDistance)) {
    double most = 0;
    for (int axis = 0; axis < sources_.tree(role).dimensions(); ++axis)
      most += LongestOffset(axis) * LongestOffset(axis);
    return {
        Input(kMinSquared), Input(kMaxSquared), false, {0, most, false, true}};
  }
  const ValueRange& range = ListOf(role)[index].range;
  const Formula least = StatisticOf(input, kLeast);
  const Formula greatest = StatisticOf(input, kGreatest);
  if (!range.may_be_nan) return {least, greatest, false, range};
  // Where all values are NaN, the ends come out reversed, so that a comparison
  // is still seen to be false.
  const Formula total = StatisticOf(input, kTotal);
  return {Min(least, range.most), Max(greatest, range.least), total != total,
          range};
}

KdTree Terms::TakeTree(PairRole role) {
  KdTree tree = sources_.tree(role);
  std::vector<Term>& terms = terms_[SideOf(role)];
  Matrix<double> table(tree.owned_points(), 0);
  if (!terms.empty()) {
    Together(tree.context(), [&] {
      table = Unfilled<Matrix<double>>(tree.owned_points(), std::ssize(terms));
      ForEachIndex(tree.context(), table.rows(), [&](std::int64_t row) {
        for (int i = 0; i < table.cols(); ++i)
          table(row, i) = terms[i].values[row];
      });
      for (Term& term : terms) term.values = {};
    });
  }
  tree.SetOwnedValues(kTerms, table);
  return tree;
}

}  // namespace copse::internal
