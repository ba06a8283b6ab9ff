#pragma once

#include <cstdint>

#include "copse/framework/contract/bounds.h"
#include "copse/framework/results.h"
#include "copse/framework/results/candidates.h"

// The bounds of a search for the k best. Each is the candidate that a reference
// must beat: the last of a query's k so far, or the worst such of a node.
namespace copse::internal {

// The squares that round to one distance lie within this factor of its square.
inline constexpr double kKeySlack = 1 + 0x1p-46;

// An upper limit on the squared distances that round to this key.
template <class Real>
Real LimitOfKey(const Real& key) {
  return key * key * kKeySlack;
}

// For Nearest. The key is that of a distance: see `KeyOfSquare`.
template <class Real, class Integer>
struct WorstNearest {
  // Whether the k-th neighbour beats every point that is at `distance` or
  // beyond, and whose id is `lowest_id` or more. Without the ids, n duplicates
  // would cost n^2.
  auto Excludes(const Distance<Real>& distance, std::int64_t lowest_id) const {
    constexpr double kTieBand = 1 / (kKeySlack * kKeySlack);
    const auto beyond = distance.squared() > limit;
    if (!Any(!beyond && distance.squared() >= limit * kTieBand)) [[likely]] {
      return beyond;
    }
    const Real least = KeyOfSquare(distance.squared(), distance.on_sphere());
    return beyond || least > key || (least == key && lowest_id > id);
  }

  Real limit;  // No greater square can win.
  Real key;
  Integer id;
};

// For Smallest, whose kSign is 1, and Largest, whose kSign is -1. The key is
// the rule's times that sign, so that a lower one is always better.
template <class Real, class Integer, int kSign>
struct WorstByKey {
  // Whether the k-th best beats every point whose key is `best_key` or worse,
  // and whose id is `lowest_id` or more.
  auto Excludes(const Real& best_key, std::int64_t lowest_id) const {
    const Real least = kSign > 0 ? best_key : -best_key;
    return least > key || (least == key && lowest_id > id);
  }

  Real key;
  Integer id;
};

template <int kSign>
struct KeyBounds {
  static constexpr bool kValid = true;
  static constexpr bool kNeedsBestKey = true;
  static constexpr double kKeySign = kSign;
  using OfBlock = WorstByKey<Reals, Integers, kSign>;
  using OfNode = WorstByKey<double, std::int64_t, kSign>;

  static OfNode Loosest(const OfBlock& block, const Mask& active) {
    const double key = BoundKind<double>::Loosest(block.key, active);
    return {key, HighestLane(Select(active && block.key == key, block.id, -1))};
  }
  static OfNode Looser(const OfNode& a, const OfNode& b) {
    const std::int64_t tied = Max(a.id, b.id);
    return {Max(a.key, b.key),
            a.key == b.key ? tied : (a.key > b.key ? a.id : b.id)};
  }
  static bool IsInfinite(const OfNode& bound) { return bound.key == kInfinity; }
};

template <>
struct BoundKind<Smallest::Bound> : KeyBounds<1> {};
template <>
struct BoundKind<Largest::Bound> : KeyBounds<-1> {};

template <>
struct BoundKind<Nearest::Bound> {
  static constexpr bool kValid = true;
  static constexpr bool kNeedsBestKey = false;
  static constexpr double kKeySign = 1;
  using OfBlock = WorstNearest<Reals, Integers>;
  using OfNode = WorstNearest<double, std::int64_t>;

  static OfNode Loosest(const OfBlock& block, const Mask& active) {
    const auto [key, id] = KeyBounds<1>::Loosest({block.key, block.id}, active);
    return {BoundKind<double>::Loosest(block.limit, active), key, id};
  }
  static OfNode Looser(const OfNode& a, const OfNode& b) {
    const auto [key, id] = KeyBounds<1>::Looser({a.key, a.id}, {b.key, b.id});
    return {Max(a.limit, b.limit), key, id};
  }
  static bool IsInfinite(const OfNode& bound) {
    return bound.limit == kInfinity;
  }
};

}  // namespace copse::internal
