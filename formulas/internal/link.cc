#include "copse/formulas/internal/derivation.h"

namespace copse::internal {
namespace {

template <class Basis>
struct LinkRule : FormulaRule<LinkRule<Basis>, Basis> {
  using Basis::filter;
  using Result = Links;
  static constexpr bool kSymmetric = true;

  auto Score(const auto& query, const auto& reference) const {
    return filter.Score(query, reference);
  }

  void LeafCase(const auto& query, const auto& leaf, auto& links) const {
    filter.ForEachPair(query, leaf, [&](const Mask& lanes, const auto& pair) {
      links.LinkIf(lanes, pair);
    });
  }
};

template <>
struct LinkRule<ReachBasis> : FormulaRule<LinkRule<ReachBasis>, ReachBasis> {
  using Result = Links;
  static constexpr bool kSymmetric = true;

  auto Score(const auto& query, const auto& reference) const {
    return filter.Score(query, reference);
  }

  void BaseCase(const auto& pair, auto& links) const {
    links.LinkIf(filter.Takes(pair), pair);
  }
};

}  // namespace

Eigen::VectorX<std::int64_t> LinkOver(const PairSelection& pairs) {
  Derivation derivation(pairs, "Link", {}, PairOrders::kEither);
  if (pairs.queries != pairs.references) {
    throw InputError(
        "Link joins the points of one set: give Over one tree twice");
  }
  return derivation.RunOnEitherBasis<LinkRule>(/*summarizes=*/true);
}

}  // namespace copse::internal
