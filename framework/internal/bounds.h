#pragma once

#include "copse/framework/internal/nearest.h"
#include "copse/framework/results.h"
#include "copse/framework/views.h"

namespace copse::internal {

// How a rule's Bound is held for a block and for a node. A node's is the plain
// maximum over its queries.
template <class Bound>
struct BoundKind {
  static constexpr bool kValid = false;
};

template <>
struct BoundKind<Absent> {
  static constexpr bool kValid = true;
  using OfBlock = Absent;
  using OfNode = Absent;
};

template <>
struct BoundKind<double> {
  static constexpr bool kValid = true;
  using OfBlock = Reals;
  using OfNode = double;

  static OfNode Loosest(const OfBlock& block, const Mask& active) {
    return HighestLane(Select(active, block, -kInfinity));
  }
  static OfNode Looser(OfNode a, OfNode b) { return Max(a, b); }
  static bool IsInfinite(OfNode bound) { return bound == kInfinity; }
};

template <>
struct BoundKind<Nearest::Bound> {
  static constexpr bool kValid = true;
  using OfBlock = Worst<Reals, Integers>;
  using OfNode = Worst<double, std::int64_t>;

  static OfNode Loosest(const OfBlock& block, const Mask& active) {
    const double key = BoundKind<double>::Loosest(block.key, active);
    const Integers ids = Select(active && block.key == key, block.id, -1);
    return {BoundKind<double>::Loosest(block.limit, active), key,
            HighestLane(ids)};
  }
  static OfNode Looser(const OfNode& a, const OfNode& b) {
    const std::int64_t tied = Max(a.id, b.id);
    return {Max(a.limit, b.limit), Max(a.key, b.key),
            a.key == b.key ? tied : (a.key > b.key ? a.id : b.id)};
  }
  static bool IsInfinite(const OfNode& bound) {
    return bound.limit == kInfinity;
  }
};

}  // namespace copse::internal
