#include "copse/formulas/internal/derivation.h"

// Count and List. A list is counted before it is filled.
namespace copse::internal {
namespace {

template <class Rule, class Basis>
struct CountsPairs : FormulaRule<Rule, Basis> {
  using Basis::filter;
  using Result = std::int64_t;

  auto Score(const auto& query, const auto& reference) const {
    return filter.Score(query, reference);
  }

  void Summarize(const auto& /*query*/, const auto& reference,
                 auto& count) const {
    count += reference.size();
  }
};

template <class Basis>
struct PairCountRule : CountsPairs<PairCountRule<Basis>, Basis> {
  void LeafCase(const auto& query, const auto& leaf, auto& count) const {
    this->filter.ForEachPair(query, leaf,
                             [&](const Mask& lanes, const auto& /*pair*/) {
                               count += CountIf(lanes);
                             });
  }
};

template <>
struct PairCountRule<ReachBasis>
    : CountsPairs<PairCountRule<ReachBasis>, ReachBasis> {
  void BaseCase(const auto& pair, auto& count) const {
    count += CountIf(filter.Takes(pair));
  }
};

// For a list of the distances within a reach, in flat space.
struct DistanceListRule : FormulaRule<DistanceListRule, ReachBasis> {
  using Record = double;

  PairCountRule<ReachBasis> CountingRule() const { return {{{*this}}}; }

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(
        filter.Prunes(query, reference, MinDistance(query, reference)));
  }

  void BaseCase(const auto& pair, auto& list) const {
    if (const Mask lanes = filter.Takes(pair); Any(lanes))
      list.EmitIf(lanes, pair, Sqrt(pair.distance.squared()));
  }
};

struct ListRule : FormulaRule<ListRule> {
  using Record = double;

  PairCountRule<FilterBasis> CountingRule() const { return {{{*this}}}; }

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(
        filter.Prunes(query, reference, MinDistance(query, reference)));
  }

  void LeafCase(const auto& query, const auto& leaf, auto& list) const {
    filter.ForEachBatch(
        query, leaf, value, [&](const PairBatch& batch, Outputs outputs) {
          const Entries values = outputs[0];
          for (int i = 0; i < batch.size; ++i)
            list.EmitIf(batch.LanesOf(i), PairOf(query, leaf[batch.PlaceOf(i)]),
                        values[i]);
        });
  }

  auto OwnFields() { return std::tie(value); }

  PairProgram value{};
};

}  // namespace

Eigen::VectorX<std::int64_t> CountOver(const PairSelection& pairs) {
  Derivation derivation(pairs, "Count", {});
  return derivation.RunOnEitherBasis<PairCountRule>(/*summarizes=*/true);
}

Lists<Eigen::VectorXd> ListOver(const PairSelection& pairs,
                                const Formula& value) {
  Derivation derivation(pairs, "List", {value});
  if (derivation.is_reach_alone() && !pairs.queries.space().on_sphere() &&
      AreSame(derivation.values()[0], derivation.distance()))
    return derivation.Run(DistanceListRule{{derivation.reach_basis()}});
  PairProgram program({derivation.Lower(derivation.values()[0])});
  return derivation.Run(
      ListRule{{derivation.MakeBasis(false, true)}, std::move(program)});
}

}  // namespace copse::internal
