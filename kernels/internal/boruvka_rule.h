#pragma once

#include <cstdint>
#include <type_traits>

#include "copse/framework/run.h"

namespace copse::internal {

inline constexpr Column<"component", std::int64_t> kComponent;
// A square that is reported as the core distance.
inline constexpr Column<"core square"> kCoreSquare;

// Each component's lightest edge to another. It is one round of the dual-tree
// Boruvka algorithm of March, Ram and Gray (KDD 2010).
template <bool kMutual>
struct BoruvkaRule {
  using Result = LightestEdges<kComponent>;
  using Bound = Nearest::Bound;
  using QueryColumns =
      std::conditional_t<kMutual, Columns<kComponent, kCoreSquare>,
                         Columns<kComponent>>;
  using ReferenceColumns = QueryColumns;
  static constexpr bool kSelfContained = true;
  static constexpr bool kAnyMetric = true;

  static constexpr std::int64_t kMixed = -1;

  struct QueryStat {
    std::int64_t component;
    double least_core;
  };
  using ReferenceStat = QueryStat;

  void LeafStat(const auto& leaf, QueryStat& stat) const {
    stat = {leaf[0][kComponent], kInfinity};
    for (int i = 0; i < leaf.size(); ++i) {
      if (leaf[i][kComponent] != stat.component) stat.component = kMixed;
      if constexpr (kMutual)
        stat.least_core = Min(stat.least_core, leaf[i][kCoreSquare]);
    }
  }

  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  QueryStat& stat) const {
    const QueryStat& a = left.stat();
    const QueryStat& b = right.stat();
    stat = {a.component == b.component ? a.component : kMixed,
            Min(a.least_core, b.least_core)};
  }

  auto BoundOf(const auto& /*query*/, const auto& edges) const {
    return edges.worst();
  }

  auto Score(const auto& query, const auto& reference) const {
    const QueryStat& other = reference.stat();
    auto least = MinDistance(query, reference);
    if constexpr (kMutual)
      least = Beyond(least, Max(CoreOf(query), other.least_core));
    // No component is -2, so two mixed nodes are not taken for one.
    const std::int64_t theirs =
        other.component == kMixed ? -2 : other.component;
    return PruneIf(ComponentOf(query) == theirs ||
                   query.bound().Excludes(least, reference.lowest_id()));
  }

  void BaseCase(const auto& pair, auto& edges) const {
    auto length = pair.distance;
    if constexpr (kMutual) {
      length = Beyond(
          length, Max(pair.query[kCoreSquare], pair.reference[kCoreSquare]));
    }
    edges.OfferIf(pair.query[kComponent] != pair.reference[kComponent], pair,
                  length);
  }

 private:
  static auto Beyond(const auto& distance, const auto& square) {
    return Distance(Max(distance.squared(), square), distance.on_sphere());
  }
  static auto ComponentOf(const auto& node) { return node.stat().component; }
  static auto ComponentOf(const OnLanes auto& block) {
    return block[kComponent];
  }
  static auto CoreOf(const auto& node) { return node.stat().least_core; }
  static auto CoreOf(const OnLanes auto& block) { return block[kCoreSquare]; }
};

}  // namespace copse::internal
