#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "copse/framework/run.h"

namespace copse::internal {

inline constexpr Column<"component", std::int64_t> kComponent;
// A square that is reported as the core distance.
inline constexpr Column<"core square"> kCoreSquare;
// No edge of the point with a greater square is wanted. Below 0, none is.
inline constexpr Column<"longest square"> kLongestSquare;

// Each component's lightest edge to another. It is one round of the dual-tree
// Boruvka algorithm of March, Ram and Gray (KDD 2010).
template <bool kMutual>
struct BoruvkaRule {
  using Result = LightestEdges<kComponent>;
  using Bound = Nearest::Bound;
  using QueryColumns =
      std::conditional_t<kMutual,
                         Columns<kComponent, kLongestSquare, kCoreSquare>,
                         Columns<kComponent, kLongestSquare>>;
  using ReferenceColumns = QueryColumns;
  static constexpr bool kSelfContained = true;
  static constexpr bool kAnyMetric = true;

  // In place of a component.
  static constexpr std::int64_t kMixed = -1;
  static constexpr std::int64_t kNone = -2;

  struct QueryStat {
    std::int64_t component = kNone;
    std::int64_t searching = kNone;  // That of the points that want an edge.
    double least_core = kInfinity;
  };
  using ReferenceStat = QueryStat;

  void LeafStat(const auto& leaf, QueryStat& stat) const {
    // Components are all alike if their least is their greatest.
    constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
    std::array<std::int64_t, 2> all = {kMost, -1};
    std::array<std::int64_t, 2> searching = all;
    QueryStat found;
    for (int i = 0; i < leaf.size(); ++i) {
      const std::int64_t component = leaf[i][kComponent];
      const double longest = leaf[i][kLongestSquare];
      all = {Min(all[0], component), Max(all[1], component)};
      searching = {Min(searching[0], longest >= 0 ? component : kMost),
                   Max(searching[1], longest >= 0 ? component : -1)};
      if constexpr (kMutual)
        found.least_core = Min(found.least_core, leaf[i][kCoreSquare]);
    }
    found.component = all[0] == all[1] ? all[0] : kMixed;
    if (searching[1] >= 0)
      found.searching = searching[0] == searching[1] ? searching[0] : kMixed;
    stat = found;
  }

  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  QueryStat& stat) const {
    const QueryStat& a = left.stat();
    const QueryStat& b = right.stat();
    const auto common = [](std::int64_t x, std::int64_t y) {
      return x == y || y == kNone ? x : x == kNone ? y : kMixed;
    };
    stat = {common(a.component, b.component), common(a.searching, b.searching),
            Min(a.least_core, b.least_core)};
  }

  void Start(const auto& query, auto& edges) const {
    edges.LimitTo(Max(query[kLongestSquare], 0.0));
  }

  auto BoundOf(const auto& /*query*/, const auto& edges) const {
    return edges.worst();
  }

  auto Score(const auto& query, const auto& reference) const {
    const QueryStat& other = reference.stat();
    auto least = MinDistance(query, reference);
    if constexpr (kMutual)
      least = Beyond(least, Max(CoreOf(query), other.least_core));
    // So that two mixed nodes are not taken for one component.
    const std::int64_t theirs =
        other.component == kMixed ? kNone : other.component;
    return PruneIf(IsIdle(query) || ComponentOf(query) == theirs ||
                   query.bound().Excludes(least, reference.lowest_id()));
  }

  void BaseCase(const auto& pair, auto& edges) const {
    auto length = pair.distance;
    if constexpr (kMutual) {
      length = Beyond(
          length, Max(pair.query[kCoreSquare], pair.reference[kCoreSquare]));
    }
    edges.OfferIf(pair.query[kComponent] != pair.reference[kComponent] &&
                      !IsIdle(pair.query),
                  pair, length);
  }

 private:
  static auto Beyond(const auto& distance, const auto& square) {
    return Distance(Max(distance.squared(), square), distance.on_sphere());
  }
  static auto ComponentOf(const auto& node) { return node.stat().searching; }
  static auto ComponentOf(const OnLanes auto& block) {
    return block[kComponent];
  }
  static bool IsIdle(const auto& node) {
    return node.stat().searching == kNone;
  }
  static Mask IsIdle(const OnLanes auto& block) {
    return block[kLongestSquare] < 0;
  }
  static auto CoreOf(const auto& node) { return node.stat().least_core; }
  static auto CoreOf(const OnLanes auto& block) { return block[kCoreSquare]; }
};

}  // namespace copse::internal
