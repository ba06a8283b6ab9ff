#include <fmt/format.h>

#include "copse/formulas/internal/derivation.h"

namespace copse::internal {
namespace {

// For a key that is the distance, which then needs no root.
template <class Basis>
struct NearestRule : FormulaRule<NearestRule<Basis>, Basis> {
  using Basis::filter;
  using Result = Nearest;
  using Bound = Nearest::Bound;

  std::int64_t ResultWidth() const { return k; }

  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }

  auto Score(const auto& query, const auto& reference) const {
    const auto least = MinDistance(query, reference);
    return PruneIf(
        filter.Prunes(query, reference, least,
                      query.bound().Excludes(least, reference.lowest_id())));
  }

  void BaseCase(const auto& pair, auto& nearest) const {
    nearest.OfferIf(filter.Takes(pair), pair);
  }

  auto OwnFields() { return std::tie(k); }

  std::int64_t k = 0;
};

struct SmallestRule : FormulaRule<SmallestRule> {
  using Result = Smallest;
  using Bound = Smallest::Bound;

  std::int64_t ResultWidth() const { return k; }

  auto BoundOf(const auto& /*query*/, const auto& best) const {
    return best.worst();
  }

  template <class Query>
  auto BestKey(const Query& query, const auto& reference) const {
    return AsSeenBy<Query>(least_key.Run(query, reference)[0]);
  }

  auto Score(const auto& query, const auto& reference) const {
    auto is_pruned =
        filter.Prunes(query, reference, MinDistance(query, reference));
    if (prunes_by_key && Any(!is_pruned)) {
      is_pruned = is_pruned || query.bound().Excludes(BestKey(query, reference),
                                                      reference.lowest_id());
    }
    return PruneIf(is_pruned);
  }

  void LeafCase(const auto& query, const auto& leaf, auto& best) const {
    filter.ForEachBatch(
        query, leaf, key, [&](const PairBatch& batch, Outputs outputs) {
          const Entries keys = outputs[0];
          for (int i = 0; i < batch.size; ++i)
            best.OfferIf(batch.LanesOf(i),
                         PairOf(query, leaf[batch.PlaceOf(i)]), keys[i]);
        });
  }

  auto OwnFields() { return std::tie(k, key, least_key, prunes_by_key); }

  std::int64_t k = 0;
  PairProgram key{};
  BoundProgram least_key{};
  bool prunes_by_key = true;
};

// A query whose keys are all NaN never fills its places, and would search the
// whole tree. So the pairs that make the key NaN are ruled out by a condition,
// where there is a simple one.
void RequireNumbers(const Formula& key, Derivation& derivation) {
  const auto stops = [](const Formula& part) {
    return part->reads_one_point() || !PassesOnNan(part->operation);
  };
  const std::vector<Formula> parts = PartsOf({key}, stops);
  const std::vector<Formula> lowered = derivation.terms().Extract(parts);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Formula& part = parts[i];
    if (!derivation.IntervalOf(lowered[i]).range.may_be_nan) continue;
    if (part->reads_one_point()) {
      derivation.Require(part == part);  // NOLINT(misc-redundant-expression)
    } else if (part->is(Operation::kSqrt) || part->is(Operation::kLog)) {
      derivation.Require(part->operands[0] >= 0);
    } else if (part->is(Operation::kAsin) || part->is(Operation::kAcos)) {
      derivation.Require(Abs(part->operands[0]) <= 1);
    }
  }
}

}  // namespace

Neighbors SmallestOver(const PairSelection& pairs, std::int64_t k,
                       const Formula& key) {
  constexpr std::string_view kAdvice =
      "The keys' bounds prune best if the key rises or falls with the "
      "distance.";
  constexpr std::int64_t kMostKept = 1'000'000;
  Derivation derivation(pairs, "Smallest or Largest", {key}, PairOrders::kBoth,
                        fmt::format("k = {}", k));
  if (k < 1 || k > kMostKept)
    throw InputError(
        fmt::format("k must be from 1 to {}, not {}", kMostKept, k));
  const Formula& resolved = derivation.values()[0];
  if (pairs.options.prune && AreSame(resolved, derivation.distance()))
    return derivation.RunOnEitherBasis<NearestRule>(/*summarizes=*/false, k);

  RequireNumbers(resolved, derivation);
  const Formula lowered = derivation.Lower(resolved);
  const Formula least = derivation.IntervalOf(lowered).low;
  return derivation.Run(SmallestRule{{derivation.MakeBasis(false, false)},
                                     k,
                                     PairProgram({lowered}),
                                     BoundProgram({least}),
                                     pairs.options.prune},
                        kAdvice);
}

}  // namespace copse::internal
