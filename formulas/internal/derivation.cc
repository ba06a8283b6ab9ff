#include "copse/formulas/internal/derivation.h"

#include <fmt/format.h>

#include <chrono>

#include "copse/comm/collectives.h"
#include "copse/formulas/internal/factors.h"

namespace copse::internal {
namespace {

// A formula's compiled bounds take some hundreds of bytes for each operation.
constexpr std::size_t kMostOperations = 100'000;

void CheckFormulas(const PairSelection& pairs, std::string_view call,
                   std::string_view parameters,
                   const std::vector<Formula>& formulas) {
  std::string text = parameters.empty() ? "" : fmt::format("{}, ", parameters);
  text += "formulas = ";
  for (const Formula& formula : formulas)
    text += fmt::format("#{:016x} ", formula->hash);
  const OverOptions& options = pairs.options;
  RequireSame(pairs.queries.context(), call,
              fmt::format("{}(a number in a lambda may differ), "
                          "points = {} and {}, in_tree_order = {}, prune = {}, "
                          "figures = {}",
                          text, pairs.queries.size(), pairs.references.size(),
                          options.in_tree_order, options.prune,
                          options.figures != nullptr));
  if (pairs.queries.dimensions() != pairs.references.dimensions()) {
    throw InputError(fmt::format(
        "the queries have {} coordinates, but the points to search have {}",
        pairs.queries.dimensions(), pairs.references.dimensions()));
  }
  if (const std::size_t size = PartsOf(formulas).size();
      size > kMostOperations) {
    throw InputError(
        fmt::format("the formulas have {} operations, and the limit is {}",
                    size, kMostOperations));
  }
}

}  // namespace

bool ReadsGeometry(const std::vector<Formula>& formulas) {
  return std::ranges::any_of(PartsOf(formulas), [](const Formula& part) {
    return part->operands.empty() && !part->is_constant() &&
           !part->is(Operation::kSource);
  });
}

Derivation::Derivation(const PairSelection& pairs, std::string_view call,
                       const std::vector<Formula>& values, PairOrders orders,
                       std::string_view parameters)
    : pairs_(pairs),
      shares_terms_(orders != PairOrders::kBoth &&
                    pairs.queries == pairs.references),
      sources_(pairs.queries, pairs.references),
      terms_(sources_, shares_terms_),
      with_ties_(std::bind_front(&Terms::IntervalOf, &terms_), true),
      without_ties_(std::bind_front(&Terms::IntervalOf, &terms_), false),
      values_(values) {
  values_.push_back(pairs.condition.indicator());
  CheckFormulas(pairs, call, parameters, values_);
  values_ = sources_.Resolve(values_);
  Require(Condition::Of(values_.back()));
  values_.pop_back();
  if (!shares_terms_) return;

  // The engine visits a pair in either order, so both must give the same.
  const Condition mirrored = Condition::Of(Mirrored(condition_.indicator()));
  if (orders == PairOrders::kEither) {
    condition_ = condition_ || mirrored;
    return;
  }
  const Condition is_in_order = Condition::Of(sources_.Resolve(
      {CountIf(Input(Operation::kId, PairRole::kQuery) <
               Input(Operation::kId, PairRole::kReference))})[0]);
  condition_ = Select(is_in_order, condition_, mirrored);
  for (Formula& value : values_)
    value = Select(is_in_order, value, Mirrored(value));
}

void Derivation::Require(const Condition& condition) {
  using enum Operation;
  const auto is_clause = [](const Formula& part) {
    return !part->is(kAnd) || part->reads_one_point();
  };
  for (const Formula& part : PartsOf({condition.indicator()}, is_clause)) {
    if (!is_clause(part)) continue;
    if (pairs_.options.prune && part->is(kLessOrEqual) &&
        part->operands[0]->is(kSquaredDistance) &&
        part->operands[1]->is_constant()) {
      squared_reach_ = Min(squared_reach_, part->operands[1]->number);
    } else {
      condition_ = condition_ && Condition::Of(part);
    }
  }
}

Derivation::NodeSum Derivation::SumOverNodes(const Formula& value) {
  const Factors factors(value);
  const std::array sides = {
      std::pair(PairRole::kQuery, factors.Reading(kReadsQuery)),
      std::pair(PairRole::kReference, factors.Reading(kReadsReference))};
  const Formula constant = factors.Reading(kReadsNothing);
  // Nothing may overflow on the way, since infinities would then cancel.
  bool is_separable = factors.Reading(kReadsBoth)->is_constant();
  double magnitude = Max(std::abs(constant->number), 1);
  for (const auto& [role, factor] : sides) {
    if (!is_separable || factor->is_constant()) continue;
    const ValueRange range = terms_.RangeOf(factor);
    magnitude *= Max(range.magnitude(), 1) *
                 static_cast<double>(sources_.tree(role).size());
    is_separable = range.is_finite() && magnitude < 1e280;
  }
  if (is_separable) {
    Formula sum = constant;
    for (const auto& [role, factor] : sides) {
      sum *= factor->is_constant() ? Input(Operation::kSize, role)
                                   : StatisticOf(terms_.TermOf(factor), kTotal);
    }
    return {sum, true};
  }
  const Interval& bounds = IntervalOf(Lower(value));
  return {bounds.low * Input(Operation::kSize, PairRole::kQuery) *
              Input(Operation::kSize, PairRole::kReference),
          !bounds.may_be_nan && bounds.low == bounds.high};
}

FilterBasis Derivation::MakeBasis(const Condition& are_useless,
                                  const Condition& have_summary) {
  FilterBasis basis;
  Filter& filter = basis.filter;
  filter.reach.squared = squared_reach_;
  const Formula condition = Lower(condition_.indicator());
  if (!condition->equals(1)) filter.condition = PairProgram({condition});
  if (pairs_.options.prune) {
    const Interval& taken = IntervalOf(condition);
    filter.prunes = NodeTest(taken.never() || are_useless);
    filter.summarizes = NodeTest(taken.always() && have_summary);
  }
  basis.query_terms = terms_.count(PairRole::kQuery);
  basis.reference_terms = terms_.count(PairRole::kReference);
  basis.self_pairs = pairs_.options.self_pairs;
  basis.machine_code = pairs_.options.machine_code;
  return basis;
}

RunOptions Derivation::OptionsOfRun(Statistics& before,
                                    std::string_view advice) {
  // A run that computes less of its pairs is slow only because it is large.
  constexpr double kShareToExplain = 0.1;
  RunOptions options = pairs_.options.run;
  if (options.statistics == nullptr) options.statistics = &statistics_;
  before = *options.statistics;
  if (pairs_.queries.context().rank() != 0 || !pairs_.options.prune)
    return options;

  const char* const cause =
      limits_place()
          ? "Its condition cannot rule out whole nodes: it holds for many "
            "pairs, or its bounds are loose, as they are in many "
            "dimensions. A clause such as `&& pair.distance <= r` helps"
          : "No condition says how far apart a pair's points may be. One "
            "such as `pair.distance <= r` would";
  const auto deadline =
      std::chrono::steady_clock::now() +
      std::chrono::duration<double>(pairs_.options.explain_after_seconds);
  options.after_grain = [=, has_explained = false,
                         after_grain = options.after_grain](
                            const Statistics& so_far) mutable {
    if (after_grain) after_grain(so_far);
    const double share = so_far.computed_pairs / so_far.pairs;
    if (has_explained || !(share > kShareToExplain) ||
        std::chrono::steady_clock::now() < deadline)
      return;
    has_explained = true;
    fmt::print(
        stderr,
        "copse: note: a formula is slow because {:.0f}% of its pairs must be "
        "computed one by one. {}.{}{}\n",
        100 * share, cause, advice.empty() ? "" : " ", advice);
  };
  return options;
}

void Derivation::AddFigures(const Statistics& before,
                            const Statistics& after) const {
  PairFigures* const figures = pairs_.options.figures;
  if (figures == nullptr) return;
  const std::vector<double> all =
      AllReduce(pairs_.queries.context(),
                std::vector{after.pairs - before.pairs,
                            after.summarized_pairs - before.summarized_pairs,
                            after.computed_pairs - before.computed_pairs});
  figures->pruned += Max(all[0] - all[1] - all[2], 0);
  figures->summarized += all[1];
  figures->computed += all[2];
}

}  // namespace copse::internal
