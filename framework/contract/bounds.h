#pragma once

#include "copse/framework/contract/view_types.h"

namespace copse::internal {

// How a rule's Bound is held for a block and for a node. A node has the loosest
// of its queries' bounds, which is the one that prunes least.
//
// `kKeySign` is 1 if the search is for low keys, and -1 for high ones. A kind
// whose key need not be the distance sets `kNeedsBestKey`.
template <class Bound>
struct BoundKind {
  static constexpr bool kValid = false;
};

template <>
struct BoundKind<Absent> {
  static constexpr bool kValid = true;
  static constexpr bool kNeedsBestKey = false;
  using OfBlock = Absent;
  using OfNode = Absent;
};

template <>
struct BoundKind<double> {
  static constexpr bool kValid = true;
  static constexpr bool kNeedsBestKey = false;
  static constexpr double kKeySign = 1;
  using OfBlock = Reals;
  using OfNode = double;

  static OfNode Loosest(const OfBlock& block, const Mask& active) {
    return HighestLane(Select(active, block, -kInfinity));
  }
  static OfNode Looser(OfNode a, OfNode b) { return Max(a, b); }
  static bool IsInfinite(OfNode bound) { return bound == kInfinity; }
};

// Several bounds, each of which is loosened by itself.
template <std::size_t N>
struct BoundKind<std::array<double, N>> : BoundKind<double> {
  using OfBlock = std::array<Reals, N>;
  using OfNode = std::array<double, N>;

  static OfNode Loosest(const OfBlock& block, const Mask& active) {
    OfNode node;
    for (std::size_t i = 0; i < N; ++i)
      node[i] = BoundKind<double>::Loosest(block[i], active);
    return node;
  }
  static OfNode Looser(OfNode a, const OfNode& b) {
    for (std::size_t i = 0; i < N; ++i) a[i] = Max(a[i], b[i]);
    return a;
  }
  static bool IsInfinite(const OfNode& bound) {
    return std::ranges::max(bound) == kInfinity;
  }
};

}  // namespace copse::internal
