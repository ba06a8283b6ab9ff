#pragma once

#include <type_traits>

#include "copse/framework/contract/view_types.h"

// Functions of the nodes, blocks and points that a rule's methods are given.
namespace copse {

// True for a block of queries and false for a node. Use it if `Score` has to
// treat the two differently.
template <class Query>
concept OnLanes = requires(const Query& query) {
  query.active();
};

// Returns the pair of a block of queries and one point of a leaf.
template <class Query, class Reference>
internal::PairView<Query, Reference> PairOf(const Query& query,
                                            const Reference& point) {
  const auto squared = query.space().Squared(query, point);
  return {query, point,
          Distance<std::remove_const_t<decltype(squared)>>::Measured(
              squared, query.space().on_sphere())};
}

// Calls visit(pair) with a block of queries and each point of a leaf in turn.
// It is quicker than a loop over `PairOf`.
template <class Query, class Leaf, class Visit>
void ForEachPair(const Query& query, const Leaf& leaf, Visit visit) {
  using Space = std::remove_cvref_t<decltype(query.space())>;
  int i = 0;
  if constexpr (Space::kDimensions == internal::kAnyDimensions) {
    constexpr int kAtOnce = 4;
    const Space& space = query.space();
    for (; i + kAtOnce <= leaf.size(); i += kAtOnce) {
      const auto squares =
          space.template SquaredToEach<kAtOnce>(query, leaf, i);
      for (int j = 0; j < kAtOnce; ++j) {
        visit(decltype(PairOf(query, leaf[0])){
            query, leaf[i + j],
            Distance<Reals>::Measured(squares[j], space.on_sphere())});
      }
    }
  } else if (query.space().is_open()) {
    // This is the same loop as below, but here the compiler knows that no
    // offset wraps.
    for (; i < leaf.size(); ++i) visit(PairOf(query, leaf[i]));
    return;
  }
  for (; i < leaf.size(); ++i) visit(PairOf(query, leaf[i]));
}

// Returns the offset along one axis from the middle of a query node or block to
// the coordinate `place`, or in a periodic box to its nearest image.
template <class Query>
auto OffsetTo(const Query& query, double place, int axis) {
  return query.space().Offset(query.middle(axis), place, axis);
}

// Returns a lower bound on the distance between any point of `query` and any
// point of `reference`. Like the bounds below, it holds even after rounding.
template <class Query, class Reference>
auto MinDistance(const Query& query, const Reference& reference) {
  return Distance(query.space().MinSquared(query, reference),
                  query.space().on_sphere());
}

// Returns an upper bound on the distance of any such pair.
template <class Query, class Reference>
auto MaxDistance(const Query& query, const Reference& reference) {
  return Distance(query.space().MaxSquared(query, reference),
                  query.space().on_sphere());
}

// Returns a lower bound on the `offset(axis)` of any such pair.
template <class Query, class Reference>
auto MinOffset(const Query& query, const Reference& reference, int axis) {
  return query.space().OffsetRange(query, reference, axis)[0];
}

// Returns an upper bound on the `offset(axis)` of any such pair.
template <class Query, class Reference>
auto MaxOffset(const Query& query, const Reference& reference, int axis) {
  return query.space().OffsetRange(query, reference, axis)[1];
}

// Returns a lower bound on the `Abs(offset(axis))` of any such pair.
template <class Query, class Reference>
auto MinSeparation(const Query& query, const Reference& reference, int axis) {
  return query.space().MinSeparation(query, reference, axis);
}

// Returns an upper bound on the `Abs(offset(axis))` of any such pair.
template <class Query, class Reference>
auto MaxSeparation(const Query& query, const Reference& reference, int axis) {
  return query.space().MaxSeparation(query, reference, axis);
}

}  // namespace copse
