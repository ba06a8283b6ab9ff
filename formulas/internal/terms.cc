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

// Collective. Over all ranks.
ValueRange RangeOfValues(const Context& context,
                         const Eigen::VectorXd& values) {
  constexpr ValueRange kOfNone = {kInfinity, -kInfinity, false, true};
  const auto range_of = [&](std::int64_t begin, std::int64_t end) {
    ValueRange range = kOfNone;
    for (const double value : values.segment(begin, end - begin)) {
      range = Merged({value, value, std::isnan(value), !std::signbit(value)},
                     range);
    }
    return range;
  };
  ValueRange all = kOfNone;
  for (const ValueRange& range :
       MapRanges(context, values.size(), kPointsPerTask, range_of)) {
    all = Merged(range, all);
  }
  all = AllReduce(context, all, Merged);
  if (all.least > all.most) all.least = all.most = 0;
  return all;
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
  const PairRole role = RoleOf(formula);
  Term term{AsOfReference(formula), {}, {}};
  const auto range = [&] {
    term.values = ValuesOf(term.of_reference, role);
    term.has_values = true;
    return RangeOfValues(sources_.tree(role).context(), term.values);
  };
  KeptReferences* const kept = sources_.kept(role);
  term.range =
      kept != nullptr ? kept->ranges.Get(KeyOf(formula), range) : range();
  return term;
}

Eigen::VectorXd Terms::ValuesOf(const Formula& of_reference,
                                PairRole role) const {
  const KdTree& tree = sources_.tree(role);
  const Context& context = tree.context();
  RequireMemory(context,
                static_cast<double>(tree.owned_points()) * sizeof(double),
                "a term of the formula");
  Eigen::VectorXd values;
  Together(context, [&] {
    const Program program({of_reference}, Program::Shape::kPoints);
    std::vector<PointValues> sources;
    for (const Load& load : program.loads())
      sources.push_back(sources_.Find(load.operation, role, load.index));
    values = Unfilled<Eigen::VectorXd>(tree.owned_points(), 1);
    ForRanges(context, tree.owned_points(), kPointsPerTask,
              [&](auto begin, auto end) {
                EvaluateRange(program, sources, begin, end, values.data());
              });
  });
  return values;
}

TermKey Terms::KeyOf(const Formula& of_reference) const {
  TermKey key{of_reference, {}};
  for (const Formula& part : PartsOf({of_reference})) {
    if (part->is(Operation::kSource))
      key.sources.push_back(
          sources_.Find(part->operation, part->role, part->index));
  }
  return key;
}

std::vector<TermKey> Terms::KeysOfReferences() const {
  std::vector<TermKey> keys;
  for (const Term& term : ListOf(PairRole::kReference))
    keys.push_back(KeyOf(term.of_reference));
  return keys;
}

// A box does not tell the sign of a zero.
ValueRange Terms::RangeOfAxis(PairRole role, int axis) const {
  const KdTree& tree = sources_.tree(role);
  if (tree.size() == 0) return {0, 0, false, true};
  const auto ends = tree.bounding_box().row(axis);
  return {ends[0], ends[1], false, ends[0] > 0};
}

double Terms::LongestOffset(const Space& space, int axis) const {
  const ValueRange from = RangeOfAxis(PairRole::kQuery, axis);
  const ValueRange to = RangeOfAxis(PairRole::kReference, axis);
  return Max(Max(to.most - from.least, from.most - to.least),
             space.sides().empty() ? 0 : space.sides()[axis] / 2);
}

double Terms::LongestSquare() const {
  const KdTree& tree = sources_.tree(PairRole::kReference);
  const Space space = tree.space();
  if (space.is_cosine()) return 4;
  double squares = 0;
  double manhattan = 0;  // No other metric gives more, but for rounding.
  for (int axis = 0; axis < tree.dimensions(); ++axis) {
    const double longest = LongestOffset(space, axis);
    squares += longest * longest;
    manhattan += longest;
  }
  return space.is_euclidean() ? squares : manhattan * manhattan * (1 + 1e-9);
}

Interval Terms::IntervalOf(const Formula& input) {
  using enum Operation;
  const PairRole role = input->role;
  const int index = input->index;
  if (input->is(kCoordinate)) {
    return {Input(kLow, role, index), Input(kHigh, role, index), false,
            RangeOfAxis(role, index)};
  }
  if (input->is(kOffset)) {
    const double longest = LongestOffset(sources_.tree(role).space(), index);
    return {Input(kMinOffset, role, index),
            Input(kMaxOffset, role, index),
            false,
            {-longest, longest, false}};
  }
  if (input->is(kSquaredDistance)) {
    return {Input(kMinSquared),
            Input(kMaxSquared),
            false,
            {0, LongestSquare(), false, true}};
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
  for (Term& term : terms) {
    if (!term.has_values) term.values = ValuesOf(term.of_reference, role);
  }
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
