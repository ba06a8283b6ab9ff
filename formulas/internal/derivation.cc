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
  RequireSame(pairs.queries.context(), call, [&] {
    std::string text =
        parameters.empty() ? "" : fmt::format("{}, ", parameters);
    text += "formulas = ";
    for (const Formula& formula : formulas)
      text += fmt::format("#{:016x} ", formula->hash);
    const OverOptions& options = pairs.options;
    return fmt::format(
        "{}(a number in a lambda may differ), queries = {}, references = {}, "
        "self_pairs = {}, in_tree_order = {}, prune = {}, statistics = {}",
        text, pairs.queries.Fingerprint(), pairs.references.Fingerprint(),
        options.self_pairs, options.in_tree_order, options.prune,
        options.statistics != nullptr);
  });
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

std::shared_ptr<KeptReferences> NewKeptReferences() {
  return std::make_shared<KeptReferences>();
}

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
      sources_(pairs.queries, pairs.references, pairs.kept_if_used()),
      terms_(sources_, shares_terms_),
      with_ties_(std::bind_front(&Terms::IntervalOf, &terms_), true),
      without_ties_(std::bind_front(&Terms::IntervalOf, &terms_), false),
      values_(values) {
  values_.push_back(pairs.condition.indicator());
  CheckFormulas(pairs, call, parameters, values_);
  if (!ResolveByDistanceAlone()) {
    values_ = sources_.Resolve(values_);
    Require(Condition::Of(values_.back()));
  }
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

// The commonest searches need no new formula, which counts in a small call.
bool Derivation::ResolveByDistanceAlone() {
  const auto is_distance = [](const Formula& formula) {
    return formula->is(Operation::kDistance);
  };
  const Formula& condition = values_.back();
  const auto values = std::span(values_).first(values_.size() - 1);
  if (!pairs_.options.prune || !std::ranges::all_of(values, is_distance))
    return false;
  if (!condition->equals(1)) {
    const std::vector<Formula>& sides = condition->operands;
    if (!condition->is(Operation::kLessOrEqual) || !sides[1]->is_constant() ||
        !(sides[1]->number >= 0)) {
      return false;
    }
    if (is_distance(sides[0])) {
      squared_reach_ =
          Radius(sides[1]->number).squared(pairs_.queries.space().on_sphere());
    } else if (sides[0]->is(Operation::kSquaredDistance)) {
      squared_reach_ = sides[1]->number;
    } else {
      return false;
    }
  }
  std::ranges::fill(values, distance());
  return true;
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

bool Derivation::ExcludesFarPairs() {
  const Formula condition = Lower(condition_.indicator());
  const Formula squared = Input(Operation::kSquaredDistance);
  const auto fails_at = [&](double share_of_most) {
    const auto fixed = [&](const Formula& part) -> std::optional<Formula> {
      if (!AreSame(part, squared)) return {};
      return IntervalOf(squared).range.most * share_of_most;
    };
    return IntervalOf(Replace({condition}, fixed)[0]).range.most == 0;
  };
  return squared_reach_ < kInfinity || (fails_at(1) && fails_at(0.01));
}

Derivation::NodeSum Derivation::SumOverNodes(const Formula& value) {
  Formula rest = value;
  std::array<Formula, 2> factors;  // By role.
  for (const Reads reads : {kReadsQuery, kReadsReference}) {
    const std::vector<Factor> movable = MovableFactors(rest, reads, terms_);
    factors[reads == kReadsQuery ? 0 : 1] = ProductOf(movable);
    rest = Without(rest, movable);
  }
  if (rest->is_constant() && std::abs(rest->number) < 1e150) {
    for (const PairRole role : {PairRole::kQuery, PairRole::kReference}) {
      const Formula& factor = factors[static_cast<int>(role)];
      rest *= factor->is_constant()
                  ? Input(Operation::kSize, role)
                  : StatisticOf(terms_.TermOf(factor), kTotal);
    }
    return {rest, true};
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
  if (pairs_.queries.context().rank() != 0 || !pairs_.options.prune ||
      pairs_.options.explain_after_seconds == kInfinity)
    return options;

  const char* const cause =
      squared_reach_ < kInfinity || ReadsGeometry({condition_.indicator()})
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
  PairStatistics* const figures = pairs_.options.statistics;
  if (figures == nullptr) return;
  const std::vector<double> all =
      AllReduce(pairs_.queries.context(),
                std::vector{after.pairs - before.pairs,
                            after.summarized_pairs - before.summarized_pairs,
                            after.computed_pairs - before.computed_pairs});
  figures->pruned_pairs += Max(all[0] - all[1] - all[2], 0);
  figures->summarized_pairs += all[1];
  figures->computed_pairs += all[2];
}

}  // namespace copse::internal
