#pragma once

#include <type_traits>

#include "copse/framework/contract/view_types.h"

// Functions of the nodes, blocks and points that a rule's methods are given.
namespace copse {

// Tells a block of queries from a node, where `Score` would treat them apart.
template <class Query>
concept OnLanes = requires(const Query& query) {
  query.active();
};

// The pair of a block of queries and a point of a leaf.
template <class Query, class Reference>
internal::PairView<Query, Reference> PairOf(const Query& query,
                                            const Reference& point) {
  const auto squared = query.space().Squared(query, point);
  return {query, point,
          Distance<std::remove_const_t<decltype(squared)>>::Measured(
              squared, query.space().on_sphere())};
}

// Calls visit(pair) for a block of queries and each point of a leaf, in order.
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
    // The same loop as below, which the compiler now knows not to wrap.
    for (; i < leaf.size(); ++i) visit(PairOf(query, leaf[i]));
    return;
  }
  for (; i < leaf.size(); ++i) visit(PairOf(query, leaf[i]));
}

// From the middle of a query node or block to a place on one axis, at the
// nearest image.
template <class Query>
auto OffsetTo(const Query& query, double place, int axis) {
  return query.space().Offset(query.middle(axis), place, axis);
}

// No pair of points from the two is nearer, to the last bit.
template <class Query, class Reference>
auto MinDistance(const Query& query, const Reference& reference) {
  return Distance(query.space().MinSquared(query, reference),
                  query.space().on_sphere());
}

// No pair of points from the two is farther apart, to the last bit.
template <class Query, class Reference>
auto MaxDistance(const Query& query, const Reference& reference) {
  return Distance(query.space().MaxSquared(query, reference),
                  query.space().on_sphere());
}

// No pair of points from the two has a lower `offset(axis)`, to the last bit.
template <class Query, class Reference>
auto MinOffset(const Query& query, const Reference& reference, int axis) {
  return query.space().OffsetRange(query, reference, axis)[0];
}

// No pair of points from the two has a higher `offset(axis)`.
template <class Query, class Reference>
auto MaxOffset(const Query& query, const Reference& reference, int axis) {
  return query.space().OffsetRange(query, reference, axis)[1];
}

// No pair of points from the two has a lower `Abs(offset(axis))`.
template <class Query, class Reference>
auto MinSeparation(const Query& query, const Reference& reference, int axis) {
  return query.space().MinSeparation(query, reference, axis);
}

// No pair of points from the two has a higher `Abs(offset(axis))`.
template <class Query, class Reference>
auto MaxSeparation(const Query& query, const Reference& reference, int axis) {
  return query.space().MaxSeparation(query, reference, axis);
}

}  // namespace copse
